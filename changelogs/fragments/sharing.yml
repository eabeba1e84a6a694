---
minor_changes:
  - With ``execute_node_lend_cpus``, a job whose own CPUs are full borrows idle ones. ``corepin replay --lend`` shows how.
  - With ``execute_node_shared_cores``, only some cores are oversubscribed, for jobs that use the new template ``Shared``.
  - In the mode ``wrapper``, ``execute_node_oversubscription`` takes a decimal such as 1.5.
  - The plan warns where lending, a quota, memory binding or ``make_room`` has no effect for want of cpusets.
