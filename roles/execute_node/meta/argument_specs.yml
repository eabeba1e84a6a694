---
# The plan checks every value, for this role and the playbooks alike. Ansible checks this file first, where a play
# applies the whole role. So an option is `raw` wherever Ansible would refuse something that the manual allows:
#   - `choices` refuses "Wrapper", "" and null;
#   - `bool`, `int` and `float` refuse "";
#   - on ansible-core 2.16, `str` refuses null if the option has a default.
argument_specs:
  main:
    short_description: Size an HTCondor execute node's slots and pin its jobs
    description:
      - Renders one file in HTCondor's config directory, installs the wrapper and its service where the mode needs
        them, and reconfigures the startd.
      - An option that is left unset follows what the site has configured, so a run without variables keeps the
        node's capacity. Words may be in any case, and numbers and booleans may be quoted.
      - The role sets the fact C(execute_node_result) on each node, in check mode too. C(changed) tells whether the run
        changed the node, and C(pending) whether it left a change undone. C(restart_owed) tells whether the startd still
        needs a restart. C(refused) and C(failed) are the reason, or null. C(notes) lists the plan's warnings.
        C(job_cpus) lists the CPUs that jobs may use, and C(slot_cpus) is the planned C(NUM_CPUS); without a plan,
        these two and C(restart_owed) are null.
    examples: |
      - name: Let each job share a NUMA node with its neighbours
        hosts: htcondor_execute
        gather_facts: false
        roles:
          - role: corepin.htcondor.execute_node
            execute_node_confine: numa_node
    author: The corepin contributors
    options:
      execute_node_affinity:
        type: raw
        default: wrapper
        description:
          - Who pins jobs. V(wrapper) is this collection's service. V(native) is C(ASSIGN_CPU_AFFINITY).
            V(static) is C(ENFORCE_CPU_AFFINITY) with a CPU list for each slot. V(none) pins nothing.
      execute_node_confine:
        type: raw
        default: cpus
        description:
          - What a job gets. With V(cpus), it has as many CPUs as it asked for to itself. With V(numa_node), it shares
            all the CPUs of its NUMA node with its neighbours, which gets the most work from a full machine.
            With V(l3_cache), it shares the fewest L3 caches that have a core for each of its CPUs.
      execute_node_fill:
        type: raw
        default: balance
        description:
          - How jobs get CPUs of their own. V(balance) gives one CPU on each core, and evens out the NUMA nodes.
            V(pack) gives whole cores and fills one NUMA node first, which keeps sockets free for jobs that ask for them.
      execute_node_oversubscription:
        type: raw
        description:
          - How many slot CPUs each CPU offers, above 0 and up to 64. Unset, it follows the site's C(NUM_CPUS), or else is 1.
          - It may be a decimal such as V(1.5), except with the affinity V(static). The total is rounded down.
      execute_node_shared_cores:
        type: raw
        description:
          - A number of cores to which the oversubscription applies, and to no others. They form a slot of their own,
            for jobs with C(+CpuPlacement = "shared"). From 0 up to all but one of the cores that jobs may use.
      execute_node_lend_cpus:
        type: raw
        description:
          - Let a job whose own CPUs are full use idle ones too. V(local) lends those in its own NUMA nodes, and
            V(anywhere) others after those. V(gpu_jobs) is V(local) for jobs that have a GPU. V(none) lends nothing.
          - Unset, it is V(gpu_jobs). Under O(execute_node_cpu_quota) it is V(none), and no other value is allowed.
      execute_node_count_hyperthreads:
        type: raw
        description:
          - Whether each hyperthread counts as a CPU. If not, jobs get whole physical cores.
            Unset, it follows the site's C(COUNT_HYPERTHREAD_CPUS), or else is true.
      execute_node_reserved_cpus:
        type: str
        description:
          - CPUs kept for the system, such as V(0-3,8). Isolated CPUs are always left out.
      execute_node_reserved_cores:
        type: raw
        description:
          - A number of whole cores kept for the system, spread over the NUMA nodes. From 0 up to all but one of them.
            Not together with O(execute_node_reserved_cpus).
      execute_node_cpu_count:
        type: raw
        default: measured
        description:
          - V(measured) renders C(NUM_CPUS) as a number.
            V(detected) renders a multiple of C(DETECTED_CPUS), for machine images.
      execute_node_slots:
        type: raw
        default: keep
        description:
          - V(keep) leaves the site's layout. V(partitionable) is one such slot. V(per_numa) and V(per_socket) are one
            for each NUMA node or socket. V(static) is one slot for each slot CPU.
      execute_node_whole_machine:
        type: str
        description:
          - On static slots, what becomes of running jobs when a whole-machine job arrives. With V(wait) they finish
            first. V(suspend) pauses them, and V(preempt) evicts them. V(off) leaves out the slot for such jobs.
          - Unset, it is V(wait) with the layout V(static), and V(off) with the site's own.
      execute_node_cgroup_base:
        type: str
        description:
          - C(BASE_CGROUP). V(none) switches cgroups off, and with them cpusets.
      execute_node_cgroup_memory_policy:
        type: str
        description:
          - C(CGROUP_MEMORY_LIMIT_POLICY), one of V(hard), V(custom) and V(none).
            V(soft) is refused, because HTCondor would set no limit.
      execute_node_cgroup_memory_hard_limit:
        type: str
        description:
          - C(CGROUP_HARD_MEMORY_LIMIT_EXPR) in MiB, as a number or as arithmetic such as V(Memory * 1.25).
            It implies the policy V(custom).
      execute_node_cgroup_memory_low_limit:
        type: str
        description:
          - C(CGROUP_LOW_MEMORY_LIMIT), written the same way. HTCondor reads it since 23.8.
      execute_node_cgroup_swap:
        type: raw
        description:
          - Whether jobs may swap; the opposite of C(DISABLE_SWAP_FOR_JOB).
      execute_node_cpu_quota:
        type: raw
        default: false
        description:
          - Cap each job at its share, which is C(Cpus) divided by the oversubscription, even on an idle node.
      execute_node_memory_binding:
        type: raw
        default: local
        description:
          - V(local) lets the kernel take memory near the job's CPUs first. V(bind) confines it to their NUMA nodes,
            where those hold what the slot was promised.
      execute_node_make_room:
        type: raw
        description:
          - Move smaller running jobs aside, so that a new job gets the fewest NUMA nodes and caches, its sockets, or the
            CPUs beside its GPUs. Unset, it is true wherever jobs have CPUs of their own.
      execute_node_adopt:
        type: raw
        default: false
        description:
          - Also pin jobs that started without the wrapper. Otherwise they are listed as unpinned.
      execute_node_exempt_users:
        type: list
        elements: str
        description:
          - The accounts whose jobs are left alone, by name or uid. That is the account that a job runs as on the node.
      execute_node_allow_opt_out:
        type: raw
        default: false
        description:
          - Whether a job may ask to be left alone, with C(+CpuPlacement = "none").
      execute_node_on_pin_failure:
        type: raw
        default: run
        description:
          - V(run) starts the job unpinned and logs why. V(refuse) sends it back to the queue, and the node takes no
            jobs until it can pin again.
      execute_node_metrics_dir:
        type: path
        description:
          - node_exporter's textfile directory. The service keeps C(corepin.prom) up to date there. It is made if missing.
      execute_node_push_counts:
        type: raw
        default: false
        description:
          - Whether the startd updates the collector within 30 s when C(CpuPinnedJobs) or its kin change.
          - It then sends all its slots each time. Otherwise the counts go with the updates that it sends anyway.
      execute_node_restart:
        type: raw
        default: never
        description:
          - What to do when a change needs a startd restart. V(never) reports it, and takes the node out of the line of restarts.
            V(peaceful) and V(drain) take no new jobs, and restart once the running ones have ended.
      execute_node_restart_deadline:
        type: str
        description:
          - How long a restart waits before it evicts the jobs that still run, in seconds or such as V(12h).
            From 1 second to 365 days. Unset, it waits for ever. Do not write V(1:30), which YAML turns into 90 seconds.
      execute_node_restart_wait:
        type: raw
        default: 60
        description:
          - How long the run waits for the restarts, in seconds or such as V(2h), up to 30 days. After that they go on without the run.
      execute_node_restart_within:
        type: str
        description:
          - How long a node waits for its turn, from 1 minute to 30 days, such as V(6h). It then leaves the line until the next run.
            Unset, it waits for ever.
      execute_node_max_unavailable:
        type: raw
        default: 10%
        description:
          - How many of the pool's execute nodes may be restarting or draining at once. It is a count from 1 to 999999, or a
            share above 0% and up to 100%. At least one node may.
      execute_node_state:
        type: raw
        default: present
        description:
          - V(absent) removes everything that the collection put on the node.
