---
DOCUMENTATION:
  name: node_program
  short_description: Assemble one of the node's programs
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - This filter serves the collection's roles, and may change between releases.
  positional: name
  options:
    _input:
      description: The C(service) part of the result of M(corepin.htcondor.execute_node_plan).
      type: dict
      required: true
    name:
      description: Which program.
      type: str
      required: true
      choices:
        command: The C(corepin) command, which is also the service.
        wrapper: The job wrapper.
        trial: The wrapper, without the site's own behind it.
        retired: A wrapper that only passes the job on.

EXAMPLES: |
  - name: Assemble the wrapper
    ansible.builtin.debug:
      msg: "{{ planned.node.service | corepin.htcondor.node_program('wrapper') }}"

RETURN:
  _value:
    description: The program's text.
    type: str
