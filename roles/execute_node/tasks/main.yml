---
# In: the variables in defaults/main.yml. Out: the fact execute_node_result, which README.md describes.
- name: Check the variables, read the node and make its plan
  ansible.builtin.import_tasks: plan.yml

- name: Change the node
  block:
    - name: Change the service and the configuration, and have the startd read it
      ansible.builtin.import_tasks: configure.yml

    - name: Restart the startd, where that is needed and execute_node_restart allows it
      ansible.builtin.include_role:
        name: corepin.htcondor.startd_restart
      when: "'due' in __corepin_node.labels | default([])"
      tags: [restart]
  always:
    - name: Give the results
      ansible.builtin.import_tasks: results.yml
