---
- name: Take back all that the collection has put on the pool
  ansible.builtin.import_playbook: site.yml
  vars:
    __corepin_removing: true
    execute_node_state: absent
    access_point_state: absent
    defrag_state: absent
