---
galaxy_info:
  author: The corepin contributors
  description: Size an HTCondor execute node's slots and pin its jobs.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: EL
    - name: Ubuntu
dependencies: []
