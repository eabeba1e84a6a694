---
galaxy_info:
  author: The corepin contributors
  description: Restart the startds that are due, a few at a time.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: EL
    - name: Ubuntu
dependencies: []
