---
minor_changes:
  - >-
    ``corepin explain``, ``jobs`` and ``status JOB`` share one rule, and name a request only where the figures carry one.
    ``suggested`` is now null for jobs whose waiting was not measured, and for groups of several sizes.
  - >-
    Pinned jobs get ``ChirpCpusUsed``, ``ChirpBusyCpusUsed``, ``ChirpBusyCpusWanted``, ``ChirpSuspendedSeconds``,
    ``ChirpRunStart``, ``ChirpSlotCpusPerCpu`` and ``ChirpMaxRequestCpus``. If you copied the manual's policy for greedy
    jobs, copy it again, so that it ignores the figures of an earlier run.
  - >-
    ``corepin jobs`` names the owners whom pinning would slow, also from the history of a stock pool.
  - >-
    ``corepin compare`` has one method. It reads both run time and CPU time, tells jobs apart by their requests, and gives
    no verdict from less than half of the core-hours. The manual's recipe lists more attributes.
  - >-
    The commands read Elasticsearch's exports, and refuse other forms of history with their true cause.
breaking_changes:
  - >-
    ``corepin compare`` no longer sets the pinned and unpinned jobs of one machine against each other unasked. If a history
    with fewer than three machines on a side, or with both kinds of job on every machine, now gets "Cannot tell", add
    ``--same-machine``.
bugfixes:
  - >-
    A job that runs a thread for each slot CPU on an oversubscribed node is no longer told to ask for more after every run.
  - >-
    A job's figures leave out suspensions and earlier runs, survive restarts from checkpoints, and count all ranks.
  - >-
    ``corepin jobs --since`` no longer stops at a job that left the queue late, and no run is longer than its
    ``RemoteWallClockTime``. A job that was removed after it had completed counts as completed.
  - >-
    ``corepin measure`` gives each copy an empty ``TMPDIR``, and bears a command that fails now and then.
