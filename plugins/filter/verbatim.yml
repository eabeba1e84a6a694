---
DOCUMENTATION:
  name: verbatim
  short_description: Read a host's variable without taking any of it for a template
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - Before 2.19, ansible-core evaluates templates in the registered result of an unreachable host,
      which holds text that the host has sent.
    - This filter serves the collection's playbooks, and may change between releases.
  positional: hostvars, name
  options:
    _input:
      description: The host's name.
      type: str
      required: true
    hostvars:
      description: Ansible's C(hostvars).
      type: dict
      required: true
    name:
      description: The variable.
      type: str
      required: true

EXAMPLES: |
  - name: Go on where the host has answered
    ansible.builtin.ping:
    when: inventory_hostname | corepin.htcondor.verbatim(hostvars, 'result') is reachable

RETURN:
  _value:
    description: The value, or an empty dictionary where the variable is not set.
    type: raw
