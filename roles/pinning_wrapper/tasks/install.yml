---
- name: Bring the service up to date
  ansible.builtin.include_tasks: service.yml
  when: not __pinning_wrapper_plan.service.ready or (__pinning_wrapper_changes.policies + __pinning_wrapper_changes.service) | length > 0

- name: Bring the wrapper up to date
  ansible.builtin.include_tasks: wrapper.yml
  when: __pinning_wrapper_changes.wrapper | length > 0
