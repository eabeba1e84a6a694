---
# The planner runs on the controller, and asks until the node has tried all that it needs. That usually takes two rounds.
- name: Plan as far as the node's reply allows
  ansible.builtin.set_fact:
    __execute_node_survey: >-
      {{ ansible_facts.cpu_topology | corepin.htcondor.windows_survey(__execute_node_options, __execute_node_reply | default(none)) }}

- name: Refuse what is wrong
  ansible.builtin.fail:
    msg: "{{ __execute_node_survey.msg }}"
  when: __execute_node_survey.node is undefined and __execute_node_survey.question is undefined

- name: Ask the node
  when: __execute_node_survey.question is defined
  block:
    - name: Read the startd, and check the plan with HTCondor's own parser
      corepin.htcondor.win_condor_info:
        name: "{{ __execute_node_survey.question.name }}"
        trials: "{{ __execute_node_survey.question.trials }}"
        expressions: "{{ __execute_node_survey.question.expressions }}"
        attributes: "{{ __execute_node_survey.question.attributes }}"
      become: false
      register: __execute_node_info

    - name: Go on with its reply
      ansible.builtin.include_tasks: survey.yml
      vars:
        __execute_node_reply: "{{ __execute_node_info }}"
      when: __execute_node_info is reachable
