---
bugfixes:
  - A job can read its own cpuset under cgroup v1, and with HTCondor 24.8 and later. Programs that use hwloc could take the
    whole machine for theirs.
  - Jobs get cpusets, and not only masks, with ``CGROUP_ALL_DAEMONS`` on Enterprise Linux 9.
  - With HTCondor 24.8 and later, the plan no longer warns that a ``HOOK_PREPARE_JOB`` leaves jobs without a cgroup.
