---
argument_specs:
  main:
    short_description: Gather a node's CPU topology
    description:
      - Sets C(ansible_facts.cpu_topology) with M(corepin.htcondor.cpu_topology_facts).
      - Installs hwloc where it is missing, which is the only step that needs root.
      - In check mode it reports that install as a change, and reads sysfs.
      - On Windows it runs M(corepin.htcondor.win_cpu_topology_facts), installs nothing and ignores the options.
    author: The corepin contributors
    options:
      topology_source:
        description:
          - V(auto) prefers hwloc. Where that cannot be installed, it says why and reads sysfs.
          - V(hwloc) fails without hwloc.
          - V(sysfs) neither installs nor runs it.
        type: str
        choices: [auto, hwloc, sysfs]
        default: auto
      topology_install_hwloc:
        description: Whether to install hwloc from the node's own package repositories where it is missing.
        type: bool
        default: true
      topology_sysroot:
        description: The directory on the node that holds C(sys/) and C(proc/).
        type: path
        default: /
      topology_timeout:
        description: Seconds to wait for the source, above 0 and up to 3600.
        type: float
        default: 30
