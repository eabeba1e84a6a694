---
galaxy_info:
  author: The corepin contributors
  description: Install one file in HTCondor's config directory.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: EL
    - name: Ubuntu
dependencies: []
