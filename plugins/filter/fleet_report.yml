---
DOCUMENTATION:
  name: fleet_report
  short_description: Turn the records of many nodes into a page and JSON
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - This filter serves the collection's playbooks, and may change between releases.
  positional: generated
  options:
    _input:
      description: Each host's result of P(corepin.htcondor.node_record#filter), as JSON text.
      type: dict
      required: true
    generated:
      description: The time to record.
      type: str
      required: true

EXAMPLES: |
  - name: Report
    ansible.builtin.set_fact:
      output: "{{ records | corepin.htcondor.fleet_report(now(utc=true, fmt='%FT%TZ')) }}"

RETURN:
  _value:
    description: C(files), each name with its text, the C(lines) to print, and the C(drift) of each host that has any.
    type: dict
