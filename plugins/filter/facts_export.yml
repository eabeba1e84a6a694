---
DOCUMENTATION:
  name: facts_export
  short_description: Turn the topologies of many nodes into JSON and CSV
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - This filter serves the collection's playbooks, and may change between releases.
  positional: generated
  options:
    _input:
      description: Each host's result of M(corepin.htcondor.cpu_topology_facts), failures included.
      type: dict
      required: true
    generated:
      description: The time to record.
      type: str
      required: true

EXAMPLES: |
  - name: Export
    ansible.builtin.set_fact:
      output: "{{ results | corepin.htcondor.facts_export(now(utc=true, fmt='%FT%TZ')) }}"

RETURN:
  _value:
    description: C(files), each name with its text, and the C(lines) to print.
    type: dict
