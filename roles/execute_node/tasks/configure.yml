---
# One task does these steps under a lock on the node, so that two runs cannot mix them:
#   1. It writes /etc/corepin/policy.json, and installs the job wrapper and corepin.service.
#   2. It writes zz-corepin.conf in HTCondor's config directory.
#   3. It has the startd read that file, and checks the startd's ad. If the startd dies, the previous files come back.
# Run with --check --diff to see each file.
- name: Carry out the plan
  corepin.htcondor._node_apply:
    options: "{{ __execute_node_options }}"
    programs_only: "{{ __execute_node_programs_only | default(false) }}"
  become: "{{ __execute_node_is_linux }}"
  register: __corepin_node  # noqa: var-naming[no-role-prefix]
  tags: [configure]
