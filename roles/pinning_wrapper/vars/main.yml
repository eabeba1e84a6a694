---
__pinning_wrapper_plan: "{{ __execute_node_survey.node }}"
__pinning_wrapper_changes: "{{ __pinning_wrapper_plan | corepin.htcondor.pending_changes }}"
__pinning_wrapper_paths: "{{ __pinning_wrapper_plan.paths }}"
__pinning_wrapper_units: >-
  {{ [__pinning_wrapper_paths.socket_unit, __pinning_wrapper_paths.service_unit]
     | select('in', __pinning_wrapper_plan.installed) | list }}
