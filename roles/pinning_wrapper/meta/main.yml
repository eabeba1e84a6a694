---
galaxy_info:
  author: The corepin contributors
  description: Deploy the job wrapper, the pinning service and the corepin command.
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: EL
    - name: Ubuntu
dependencies: []
