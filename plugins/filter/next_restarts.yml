---
DOCUMENTATION:
  name: next_restarts
  short_description: Pick the nodes that may restart now
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - This filter serves the collection's roles and playbooks, and may change between releases.
  options:
    _input:
      description: Each host's C(turn), C(jobs) and C(limit).
      type: dict
      required: true
    probes:
      description: For the hosts whose entry is null, the results of M(ansible.builtin.stat) on the restart's unit.
      type: list
      elements: dict

EXAMPLES: |
  - name: Show the result
    ansible.builtin.debug:
      msg: "{{ fleet | corepin.htcondor.next_restarts }}"

RETURN:
  _value:
    description: Host names.
    type: list
