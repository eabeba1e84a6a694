---
release_summary: |
  No job is lost to a fault of ours, idle CPUs can be lent to busy jobs, containers are pinned, and you can see whether it all helps.

  To upgrade from 0.1, install this version with ``--force``, and run ``corepin.htcondor.plan`` and then ``corepin.htcondor.site``. Running jobs keep their CPUs, and your inventory, playbooks and submit files need no change.

  Look at the plan for two things. Where 0.1 misread your configuration, or a node has GPUs and per-NUMA slots, the slots change and need a restart. And Docker jobs, which used to run on every CPU, now get only those that they ask for.
minor_changes:
  - The search of ``execute_node_make_room`` stops after 0.06 s, so that it keeps no job waiting.
  - The modules and filters that served only the roles, and whose pages said that they might change, have been replaced.
bugfixes:
  - Where Ansible picks a Python older than 3.9, as on EL8, a newer one in ``/usr/bin`` is found and used.
  - The roles work where home directories are mounted ``noexec``.
