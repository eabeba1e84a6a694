---
topology_source: auto
topology_install_hwloc: true
topology_sysroot: /
topology_timeout: 30
