---
minor_changes:
  - "``corepin metrics`` and ``execute_node_metrics_dir`` serve Prometheus. Alert rules and a Grafana dashboard come with them."
  - "``corepin health`` is a check for Nagios and its kin."
  - Slots advertise ``CpuPinnedJobs``, ``CpuUnpinnedJobs``, ``CpuSplitJobs`` and ``CpuFreeInOneNode``. A change updates the collector at once, unless ``execute_node_push_counts`` is false.
  - "``corepin status`` shows what each job uses and waits for, and ``corepin status JOB`` says what limits it. That takes half a second, unless you add ``--quick``."
  - "``corepin compare`` tells from ``condor_history`` how pinned jobs did beside unpinned ones."
  - The report begins with how well jobs are placed, and has a finding for split jobs. Its findings have a ``code`` for programs.
bugfixes:
  - In the report, a search for a user or a job id lists the jobs. The page also works with a phone and with the keyboard alone.
