---
breaking_changes:
  - >-
    A job whose program cannot be run is now held by HTCondor itself, with code 6, at its second start. If an
    expression of yours matches such jobs by ``HoldReasonCode == 21``, make that ``6``. The subcode is unchanged.
  - >-
    The wrapper now starts through ``/usr/bin/env``, and no longer through an edited copy. A job whose
    ``LD_LIBRARY_PATH`` holds a ``libc.so.6`` that does not fit the node now fails with the loader's message, as under
    any site's wrapper. Take that variable out of the submit file, and set it in the job's script.
  - >-
    Our settings are repeated only in the spellings that a node has at the time of the run, such as
    ``STARTER.USER_JOB_WRAPPER`` or ``SLOT_TYPE_1_START``. Run ``site`` again after you add one. ``corepin health``
    names it until then.
  - >-
    A job with a ``stack_size`` of 256 KiB or less stays in the queue until the startd has restarted once since the
    collection was first installed.
minor_changes:
  - With no variable set, ``zz-corepin.conf`` has under 100 lines, and leaves the start and eviction policy alone.
  - >-
    The metrics ``corepin_health`` and ``corepin_problem``, ``corepin status`` and the report say all that
    ``corepin health`` says. Install ``monitoring/alerts.yml`` again for the alerts ``CorepinCannotPin``,
    ``CorepinWarning`` and ``CorepinMetricsGone``.
  - >-
    ``corepin health`` warns if ``/run`` is full, or if all jobs have masks where cpusets were expected. The plan warns
    if ``numad`` runs.
bugfixes:
  - A job that cannot be run, and has ``ON_EXIT_OR_EVICT``, no longer blocks its slot for ten minutes.
  - A fault in the wrapper no longer makes the checkpoints of running jobs fail.
  - The install no longer fails where ``/usr/bin/env`` is a script, as with ``coreutils-single``.
  - "``corepin_up`` is now 0 whenever a new job would not be pinned."
  - A ``PreCmd`` or a hook that runs for long no longer counts as a failed claim.
