---
- name: Plan, and refuse what is wrong
  corepin.htcondor.node_plan:
  become: "{{ __execute_node_is_linux }}"
  register: __corepin_node  # noqa: var-naming[no-role-prefix]
  tags: [plan, configure]

- name: Carry out the plan
  corepin.htcondor.node_apply:
  become: "{{ __execute_node_is_linux }}"
  register: __corepin_node  # noqa: var-naming[no-role-prefix]
  tags: [configure]

# The playbook `site` does this once for the whole fleet, after its last batch.
- name: Restart what is due, and sum up
  ansible.builtin.include_tasks: finish.yml
  when: not __corepin_in_batches | default(false)
  tags: [always]
