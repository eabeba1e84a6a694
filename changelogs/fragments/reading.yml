---
minor_changes:
  - "``corepin replay`` reads ``condor_history -long``, and says what is wrong with ``-af`` output or an empty file."
  - "``corepin --version`` works, and ``corepin status`` and the report show the version of each node's service."
  - The ``plan`` playbook lists the users whose running jobs use more CPUs than they asked for.
bugfixes:
  - The ``plan`` filter gives a message for facts with empty CPU lists, and reads long CPU lists quickly.
