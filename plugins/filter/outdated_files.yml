---
DOCUMENTATION:
  name: outdated_files
  short_description: Pick the files that a node lacks, or has in another version
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - This filter serves the collection's roles, and may change between releases.
  positional: installed
  options:
    _input:
      description: Pairs of a path and the text that it should hold.
      type: list
      elements: list
      required: true
    installed:
      description: The C(installed) part of the result of M(corepin.htcondor.execute_node_plan).
      type: dict
      required: true

EXAMPLES: |
  - name: List what must be copied
    ansible.builtin.debug:
      msg: "{{ planned.node.files.config | corepin.htcondor.outdated_files(planned.node.installed) }}"

RETURN:
  _value:
    description: The C(path), C(text) and C(mode) of each.
    type: list
    elements: dict
