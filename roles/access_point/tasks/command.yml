---
# Where the host pins jobs too, the command is its service, and belongs to the role execute_node.
- name: Look for the pinning service
  ansible.builtin.stat:
    path: /etc/systemd/system/corepin.service
    get_checksum: false
  register: __access_point_service

- name: Remove the command
  ansible.builtin.file:
    path: /usr/local/bin/corepin
    state: absent
  when: access_point_state == 'absent' and not __access_point_service.stat.exists

- name: Provide the command
  when: access_point_state == 'present' and not __access_point_service.stat.exists
  block:
    # The module graphlib came with Python 3.9.
    - name: Find a Python that every user can run
      ansible.builtin.shell: |
        for python in /usr/bin/python3 /usr/bin/python3.9 /usr/bin/python3.1?; do
          if $python -c 'import graphlib' 2> /dev/null; then echo $python; break; fi
        done
      register: __access_point_python
      changed_when: false
      check_mode: false

    - name: Copy the command
      ansible.builtin.copy:
        src: "{{ lookup('corepin.htcondor.command_file', __access_point_python.stdout) }}"
        dest: /usr/local/bin/corepin
        owner: root
        group: root
        mode: "0755"
      diff: false
      when: __access_point_python.stdout | length > 0

    - name: Say why there is no command
      ansible.builtin.debug:
        msg: The corepin command needs Python 3.9 or later in /usr/bin. Install one, such as python3.12, and run this again.
      when: __access_point_python.stdout | length == 0
