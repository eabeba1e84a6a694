---
- name: Plan, and go on where that is refused
  block:
    - name: Plan
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: preflight
  rescue:
    - name: Keep the refusal
      ansible.builtin.set_fact:
        __execute_node_survey:
          msg: "{{ ansible_failed_result.msg | default('failed') }}"
      when: inventory_hostname | corepin.htcondor.verbatim(hostvars, '__execute_node_survey') is reachable
