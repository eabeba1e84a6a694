---
minor_changes:
  - Slots advertise ``CorepinFault`` and ``CorepinClosed``, which say why jobs cannot start through the wrapper.
  - The service compares its claims with the kernel every 5 s, and sets lost masks and cpusets again.
  - Two jobs that share a CPU because the slots promised too much are parted as soon as there is room.
  - The jobs of a second startd are pinned too.
bugfixes:
  - With the wrapper or its Python missing or broken, jobs left the queue with status 127. They now run unpinned.
  - A job whose program cannot be run is held, as on stock HTCondor, instead of completing with status 127.
  - The site's own ``USER_JOB_WRAPPER`` can be added, renamed or removed without another run, in any file.
  - A memory limit that gives no number, such as ``Memroy * 1.25``, is refused instead of crashing every starter.
  - The service stays up when its policy file is missing or broken.
  - A claim is no longer dropped when the service runs out of descriptors, nor kept when its starter's pid is reused.
  - A move whose cpuset cannot be written is no longer booked.
  - The replacement for a CPU that went offline lies inside the job's slot.
  - Jobs get cpusets with ``CGROUP_ALL_DAEMONS = true``.
  - Interactive jobs and ``condor_ssh_to_job`` see the ``COREPIN_*`` variables.
