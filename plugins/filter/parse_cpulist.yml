---
DOCUMENTATION:
  name: parse_cpulist
  short_description: Turn a CPU list such as 0-3,8 into sorted numbers
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - Reads the notation of C(taskset -c) and of the kernel's cpuset files.
    - Fails on anything else, such as a range that runs backwards.
  options:
    _input:
      description: A CPU number, a text of numbers and ranges parted by commas or spaces, or a list of either.
      type: raw
      required: true
  seealso:
    - plugin: corepin.htcondor.format_cpulist
      plugin_type: filter

EXAMPLES: |
  - name: Both give [0, 2, 3, 8]
    ansible.builtin.debug:
      msg:
        - "{{ '0, 2-3, 8' | corepin.htcondor.parse_cpulist }}"
        - "{{ [8, 0, '2-3'] | corepin.htcondor.parse_cpulist }}"

RETURN:
  _value:
    description: The CPU numbers, sorted, each once.
    type: list
    elements: int
