---
galaxy_info:
  author: The corepin contributors
  description: Drain partitionable nodes at a set rate for whole-machine jobs.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: EL
    - name: Ubuntu
dependencies: []
