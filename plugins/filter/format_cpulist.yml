---
DOCUMENTATION:
  name: format_cpulist
  short_description: Write CPU numbers as a CPU list such as 0-3,8
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - Writes the notation of C(taskset -c) and of the kernel's cpuset files.
    - HTCondor's C(SLOT<N>_CPU_AFFINITY) does not understand ranges; use C(join) for that.
  options:
    _input:
      description: A list of CPU numbers, or anything else that P(corepin.htcondor.parse_cpulist#filter) reads.
      type: raw
      required: true

EXAMPLES: |
  - name: This gives 0-3,8
    ansible.builtin.debug:
      msg: "{{ [8, 0, 1, 2, 3] | corepin.htcondor.format_cpulist }}"

RETURN:
  _value:
    description: The shortest such list, in rising order. Empty for no CPUs.
    type: str
