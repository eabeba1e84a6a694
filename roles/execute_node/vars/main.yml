---
# There are no defaults here: an option that is left unset follows the site's own configuration.
__execute_node_names: "{{ query('ansible.builtin.varnames', '^execute_node_') }}"
__execute_node_options: >-
  {{ dict(__execute_node_names | map('regex_replace', '^execute_node_', '')
          | zip(query('ansible.builtin.vars', *__execute_node_names))) }}

__execute_node: "{{ __execute_node_survey.node }}"
__execute_node_configs: "{{ __execute_node.files.config | corepin.htcondor.outdated_files(__execute_node.installed) }}"
