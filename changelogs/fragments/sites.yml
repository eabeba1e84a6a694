---
minor_changes:
  - A site's ``NUM_CPUS`` and ``COUNT_HYPERTHREAD_CPUS`` may stand in ``condor_config.local``.
  - "``corepin check`` fails when ``zz-corepin.conf`` has been removed."
  - A variable such as ``corepin_make_room`` is refused, and the right name is given.
bugfixes:
  - With no variables, ``NUM_CPUS`` follows the machine again instead of staying as it was at the last run.
  - CPUs that the site's ``NUM_CPUS`` leaves spare stay spare, also under oversubscription.
  - A whole-machine slot that overlaps the others is no longer read as oversubscription.
  - Slots that would exceed the node's memory, disk or swap, or leave new slot CPUs unused, are refused.
  - The site's ``SLOT<N>_CPU_AFFINITY`` lists are kept.
  - The configuration is read with the daemons' environment.
  - A slot type with its own ``START`` or retirement time is closed for a restart too, and keeps its jobs.
  - A run during a restart no longer takes the restart's own gate for a setting of the site's.
