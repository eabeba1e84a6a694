---
__pinning_wrapper: "{{ __execute_node_survey.node }}"
__pinning_wrapper_paths: "{{ __pinning_wrapper.paths }}"

# Each of these lists only what the node lacks.
__pinning_wrapper_policies: "{{ __pinning_wrapper.files.policy | corepin.htcondor.outdated_files(__pinning_wrapper.installed) }}"
__pinning_wrapper_service: >-
  {{ [[__pinning_wrapper_paths.command, __pinning_wrapper.service | corepin.htcondor.node_program('command')],
      [__pinning_wrapper_paths.socket_unit, lookup('ansible.builtin.file', 'corepin.socket', rstrip=false)],
      [__pinning_wrapper_paths.service_unit, lookup('ansible.builtin.file', 'corepin.service', rstrip=false)]]
     | corepin.htcondor.outdated_files(__pinning_wrapper.installed) }}
__pinning_wrapper_wrapper: >-
  {{ [[__pinning_wrapper_paths.wrapper,
       __pinning_wrapper.service | corepin.htcondor.node_program('wrapper' if __pinning_wrapper.service.wanted else 'retired')]]
     | corepin.htcondor.outdated_files(__pinning_wrapper.installed) }}

__pinning_wrapper_units: >-
  {{ [__pinning_wrapper_paths.socket_unit, __pinning_wrapper_paths.service_unit] | select('in', __pinning_wrapper.installed) | list }}
