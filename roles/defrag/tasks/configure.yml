---
- name: Call off a drain, which would evict its jobs without our policy
  # Not the module `script`, which needs a home directory that allows programs.
  ansible.builtin.command:
    argv: [/bin/sh, -c, "{{ lookup('ansible.builtin.file', 'cancel-drain.sh') }}"]
    expand_argument_vars: false
  register: __defrag_cancelled
  changed_when: "'cancelled' in __defrag_cancelled.stdout"
  become: true
  when: defrag_state == 'absent' or not defrag_drainable | bool

- name: Make the defrag settings {{ defrag_state }}
  corepin.htcondor._config_file:
    name: zz-corepin-defrag.conf
    text: "{{ lookup('ansible.builtin.template', 'defrag.conf.j2') }}"
    state: "{{ defrag_state }}"
    reload: true
    extend_again: true
  become: true

# Where a later file replaces the retirement time, the daemon leaves the node alone.
- name: Check that no later file replaces the policy
  ansible.builtin.command: condor_config_val -subsystem STARTD -verbose {{ item.key }}
  loop: "{{ {'MAXJOBRETIREMENTTIME': 'Defrag', 'START': 'WholeMachineHold'} | dict2items }}"
  register: __defrag_knob
  changed_when: false
  failed_when: __defrag_knob is not skipped and item.value not in __defrag_knob.stdout
  become: true
  when: defrag_state == 'present' and defrag_drainable | bool
