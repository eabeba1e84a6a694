---
major_changes:
  - >-
    With no variable set, a job now gets the fewest NUMA nodes and L3 caches, also on a full node, and CPUs beside each
    of its GPUs.
breaking_changes:
  - >-
    ``execute_node_make_room`` is now true unless you set it, so small running jobs are moved to make room for a larger
    one. Set it to ``false`` to keep the old behaviour.
  - >-
    ``execute_node_lend_cpus`` is now ``gpu_jobs`` unless you set it or ``execute_node_cpu_quota``, so a busy job with a
    GPU borrows idle CPUs beside it. Set it to ``none`` to keep the old behaviour.
minor_changes:
  - >-
    ``execute_node_confine: l3_cache`` gives a job the fewest L3 caches as a home that it shares. ``corepin measure``
    and ``corepin replay`` have it too.
  - A trace of ``corepin replay`` may give a job ``gpus``, a ``placement`` and ``max_sockets``.
  - >-
    ``corepin status``, the report and the metrics show jobs' caches and GPUs, and the history has ``ChirpSplitCaches``.
bugfixes:
  - A job with GPUs in several NUMA nodes now gets CPUs beside each.
  - With ``slots`` set to ``per_numa`` or ``per_socket``, GPUs that HTCondor finds by itself now go to their own nodes.
  - HTCondor 25.4 and later no longer ignore the GPUs of those slots.
  - A restart that did not bring the planned slots is no longer repeated by each run.
  - A Docker job no longer gets a cpuset of all CPUs if the service finds its container while that is being made.
