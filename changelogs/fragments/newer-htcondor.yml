---
bugfixes:
  - A job can read its own cpuset under cgroup v1, and with HTCondor 24.8 and later. Programs that use hwloc could take the
    whole machine for theirs.
  - Jobs get cpusets, and not only masks, with ``CGROUP_ALL_DAEMONS`` on Enterprise Linux 9.
  - With HTCondor 24.8 and later, the plan no longer warns that a ``HOOK_PREPARE_JOB`` leaves jobs without a cgroup.
breaking_changes:
  - Where jobs run outside ``condor.service``, as on Enterprise Linux 9, that unit's ``AllowedCPUs`` limits only the daemons,
    as on a stock node. Such a node now offers all its CPUs once its startd has restarted; use
    ``execute_node_reserved_cpus`` to keep some free.
