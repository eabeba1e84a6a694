---
- name: Install the wrapper and its service
  become: "{{ not ansible_connection | default(none) | corepin.htcondor.is_windows(ansible_shell_type | default(none)) }}"
  tags: [configure]
  block:
    - name: Plan, and refuse what is wrong
      corepin.htcondor.node_plan:
      register: __corepin_node  # noqa: var-naming[no-role-prefix]

    # Removal is left to execute_node, which first takes the wrapper out of HTCondor's configuration.
    - name: Install the programs
      corepin.htcondor.node_apply:
        programs_only: true
