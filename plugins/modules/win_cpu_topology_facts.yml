---
DOCUMENTATION:
  module: win_cpu_topology_facts
  short_description: Gather a Windows machine's sockets, NUMA nodes, caches, cores and threads
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - Sets the fact C(cpu_topology) from C(GetLogicalProcessorInformationEx), over all processor groups.
    - Changes nothing and needs no administrator.
  extends_documentation_fragment:
    - corepin.htcondor.attributes.read_only
    - corepin.htcondor.attributes.facts
  requirements:
    - 64-bit Windows PowerShell 5.1 or later
  notes:
    - This module has not run on Windows, only under PowerShell on Linux with a stand-in for Windows' reply.
  seealso:
    - module: corepin.htcondor.cpu_topology_facts

EXAMPLES: |
  - name: Gather the CPU topology
    corepin.htcondor.win_cpu_topology_facts:

RETURN:
  ansible_facts:
    description: Facts to add to the host.
    returned: success
    type: dict
    contains:
      cpu_topology:
        description:
          - The keys of M(corepin.htcondor.cpu_topology_facts), with the C(source) V(windows).
          - A CPU's number is 64 times its processor group, plus its number in that group.
          - All CPUs are allowed. C(isolated_cpus), C(numa_memory_mb) and C(gpus) are empty, and so is
            C(numa_distances) where there are several NUMA nodes.
        type: dict
