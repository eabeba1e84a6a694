---
__pinning_wrapper: "{{ __execute_node_survey.node }}"
__pinning_wrapper_changes: "{{ __pinning_wrapper | corepin.htcondor.pending_changes }}"
__pinning_wrapper_paths: "{{ __pinning_wrapper.paths }}"
__pinning_wrapper_units: >-
  {{ [__pinning_wrapper_paths.socket_unit, __pinning_wrapper_paths.service_unit]
     | select('in', __pinning_wrapper.installed) | list }}
