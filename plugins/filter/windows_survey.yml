---
DOCUMENTATION:
  name: windows_survey
  short_description: Work out what the execute_node role would do to a Windows node
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - Does on the controller what M(corepin.htcondor.execute_node_plan) does on a Linux node.
    - This filter serves the collection's roles, and may change between releases.
  positional: options, reply
  options:
    _input:
      description: The C(cpu_topology) fact.
      type: dict
      required: true
    options:
      description: The C(execute_node_*) variables, without their prefix.
      type: dict
      required: true
    reply:
      description: What M(corepin.htcondor.win_condor_info) returned for the previous C(question).
      type: dict

EXAMPLES: |
  - name: Show the first question
    ansible.builtin.debug:
      msg: "{{ ansible_facts.cpu_topology | corepin.htcondor.windows_survey({}) }}"

RETURN:
  _value:
    description: The finished C(node), a C(question) that the node must answer first, or only a refusal in C(msg).
    type: dict
