---
galaxy_info:
  author: The corepin contributors
  description: Gather a node's CPU topology, installing hwloc where it is missing.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: EL
    - name: Ubuntu
dependencies: []
