---
minor_changes:
  - Docker jobs are pinned, listed, moved and lent to like any other.
  - Apptainer jobs get the ``COREPIN_*`` variables and lowered thread counts, and a login stays on the job's CPUs.
  - Jobs get cpusets under cgroup v1 too.
  - With ``per_numa`` or ``per_socket`` slots, each GPU goes to the slot of its own node. Such nodes may be owed a restart.
