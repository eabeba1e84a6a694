---
# Writes the files of __corepin_output on the controller, and prints its lines. No node changes, so none is marked so.
- name: Deliver the output  # noqa: run-once[task]
  run_once: true
  delegate_to: localhost
  diff: false
  vars:
    ansible_become: false
    __corepin_directory: "{{ corepin_output_dir | default('.') | expanduser | realpath }}"
  block:
    - name: Make the directory  # noqa: risky-file-permissions
      ansible.builtin.file:
        path: "{{ __corepin_directory }}"
        state: directory
      changed_when: false
      when: __corepin_directory is not directory

    - name: Write the files  # noqa: risky-file-permissions
      ansible.builtin.copy:
        content: "{{ __corepin_output.files[item] | string }}"
        dest: "{{ __corepin_directory }}/{{ item }}"
      loop: "{{ __corepin_output.files | list }}"
      changed_when: false

    - name: Show the summary
      ansible.builtin.debug:
        msg: "{{ __corepin_output.lines + [__corepin_verb ~ __corepin_names ~ ' in ' ~ __corepin_directory] }}"
      vars:
        __corepin_verb: "{{ 'Would write ' if ansible_check_mode else 'Wrote ' }}"
        __corepin_names: "{{ __corepin_output.files | join(' and ') }}"
