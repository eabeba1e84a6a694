---
major_changes:
  - With no variable set, a job now gets one CPU on each core, and the NUMA nodes fill evenly and by memory.
    ``execute_node_fill=pack`` keeps whole cores and fills one NUMA node first. Set it where users ask for sockets on
    shared nodes, since a balanced node seldom has a socket free. Running jobs keep their CPUs.
  - With ``execute_node_confine=numa_node``, jobs share all the CPUs of one NUMA node. The slots advertise ``CpuConfinement``.
minor_changes:
  - Lending and ``make_room`` work on nodes that have masks only, and also for jobs that bind their own threads.
  - A job with ``+CpuPlacement = "loose"`` may bind to any CPU without an error.
  - A job's history has ``ChirpCpusWanted``, ``ChirpPeakThreads``, ``ChirpCpusBorrowed``, ``ChirpRemoteMemoryPercent``,
    ``ChirpMoves`` and ``ChirpSplit``.
  - A job's start and an idle node cost less. Starters no longer test the wrapper, and nothing reads the configuration
    every 10 s.
  - "``corepin health`` reports a startd that is down, a node that its admin has closed, and a look that fails."
  - The plan names isolated CPUs, and the largest job that fits a slot for each NUMA node or socket.
breaking_changes:
  - "``execute_node_push_counts`` is now false by default, since pushing multiplied a node's updates to the collector.
    Set it to true if you need ``CpuPinnedJobs`` and its kin there within 30 s."
  - A job that has been moved, lent to or adopted can bind to all the CPUs that it once had, and is steered back within 5 s.
  - The plan refuses a node whose own ``USER_JOB_WRAPPER`` calls ``taskset``, ``numactl`` or ``hwloc-bind``, where jobs failed.
    Take that call out, or have it use ``$COREPIN_CPUS``.
  - A node whose own wrapper is missing is no longer closed, and behaves as a stock one. Watch ``corepin health`` for that
    instead of ``CorepinClosed``.
  - A held job no longer has the ``ChirpCannotRun*`` attributes. Read its ``HoldReason``.
  - A job that starts while the service is stopped has no ``ChirpPinStatus``.
  - "``corepin status`` names other users' jobs only to root, and to users whom the startd's ``ALLOW_READ`` would tell."
bugfixes:
  - Programs on LLVM's, Intel's or GNU OpenMP, and scripts that call ``taskset``, no longer die after a move or a loan.
  - An owner has its lent CPUs back within 10 s, whatever other jobs do, and every loan ends when the service restarts.
  - No loan gets a job held by a ``CpusUsage`` policy of the node's.
  - "``OMP_THREAD_LIMIT`` is never lowered, and no thread variable falls below the job's CPUs."
  - A job inherits an ignored ``SIGPIPE``, as on a stock node.
  - A job with a small ``stack_size``, or with a ``libc.so.6`` of its own, starts.
  - A job whose program cannot be run is held at once and with stock's reason, also on HTCondor 25.4 and later and without Chirp.
  - The shortest jobs have their placement in the history, and it takes none of a job's own 100 Chirp attributes.
  - "``SLOT_TYPE_1.USER_JOB_WRAPPER`` no longer leaves that slot's jobs unpinned."
  - Digits in ``STARTD_RESOURCE_PREFIX`` are not taken for the slot's number.
  - "``mpirun -np 8`` runs in an 8-CPU job that has four cores."
  - Huge pages do not count as room for ``memory_binding``.
  - Moving a job leaves the pages that it shares with others where they are.
