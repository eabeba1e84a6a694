---
- name: Write or remove the configuration, and have the startd read it
  corepin.htcondor.win_condor_config:
    path: "{{ __execute_node_plan.paths.config }}"
    text: "{{ dict(__execute_node_plan.files.config).get(__execute_node_plan.paths.config, '') | string }}"
    config_digest: "{{ __execute_node_plan.startd.config_digest | string }}"
  become: false
