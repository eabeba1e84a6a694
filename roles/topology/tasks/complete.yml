---
- name: Add hwloc where it is missing
  ansible.builtin.include_tasks: "{{ 'preview.yml' if ansible_check_mode else 'install.yml' }}"
  when:
    - __topology_may_install | bool
    - ansible_facts.cpu_topology.source != 'hwloc'
