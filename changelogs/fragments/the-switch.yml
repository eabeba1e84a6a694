---
minor_changes:
  - >-
    ``corepin off`` on a node, or the playbook ``corepin.htcondor.off``, stops the pinning of new jobs at once, also
    where the service hangs. It lasts through reboots and runs, until ``corepin on`` or ``corepin.htcondor.on``. A node
    has the switch once ``site`` has upgraded it. The slot attribute ``CorepinOff``, ``corepin health`` and the report
    show it. Load ``alerts.yml`` again for the alert ``CorepinSwitchedOff``, or ``CorepinCannotPin`` fires instead.
bugfixes:
  - >-
    ``corepin compare`` no longer takes a job for pinned if it started while its node could not pin. For that, add
    ``CpuPinningReady`` to ``SYSTEM_JOB_MACHINE_ATTRS``.
