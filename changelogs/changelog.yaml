---
ancestor: null
releases:
  0.1.0:
    changes:
      major_changes:
        - The playbook ``site`` pins each HTCondor job to its own cores, in a cpuset
          where the node has cgroup v2.
        - The playbooks ``plan``, ``facts``, ``report`` and ``remove`` preview, show
          and undo a roll-out.
        - The submit templates ``Sockets`` and ``WholeMachine``, and the role ``defrag``,
          serve jobs that need a shape.
        - Windows execute nodes get the machine attributes, ``NUM_CPUS`` and native
          affinity.
        - With ``execute_node_make_room``, small jobs move aside so that a large one
          fits one NUMA node.
      release_summary: The first release.
    fragments:
      - first-release.yml
    modules:
      - description: Gather a Linux machine's sockets, NUMA nodes, caches, cores and
          threads
        name: cpu_topology_facts
        namespace: ''
      - description: Work out what the execute\_node role would do to a node
        name: execute_node_plan
        namespace: ''
      - description: Have the startd read its configuration again
        name: startd_reconfig
        namespace: ''
      - description: Restart the startd once its jobs have ended
        name: startd_restart
        namespace: ''
      - description: Install a config file on a Windows node, and have the startd
          read it
        name: win_condor_config
        namespace: ''
      - description: Read HTCondor's configuration and startd on a Windows node
        name: win_condor_info
        namespace: ''
      - description: Gather a Windows machine's sockets, NUMA nodes, caches, cores
          and threads
        name: win_cpu_topology_facts
        namespace: ''
    plugins:
      filter:
        - description: Turn the topologies of many nodes into JSON and CSV
          name: facts_export
          namespace: null
        - description: Turn the records of many nodes into a page and JSON
          name: fleet_report
          namespace: null
        - description: Write CPU numbers as a CPU list such as 0\-3,8
          name: format_cpulist
          namespace: null
        - description: Name a machine's shape, for an inventory group
          name: hardware_shape
          namespace: null
        - description: Tell a Windows host from its connection, without facts
          name: is_windows
          namespace: null
        - description: Pick the nodes that may restart now
          name: next_restarts
          namespace: null
        - description: Work out what the report says of one node
          name: node_record
          namespace: null
        - description: Turn a CPU list such as 0\-3,8 into sorted numbers
          name: parse_cpulist
          namespace: null
        - description: Work out which files a node lacks
          name: pending_changes
          namespace: null
        - description: Turn a CPU topology and options into HTCondor settings
          name: plan
          namespace: null
        - description: Fold the plans of many nodes into one table
          name: plan_table
          namespace: null
        - description: Read a host's variable without taking any of it for a template
          name: verbatim
          namespace: null
        - description: Work out what the execute\_node role would do to a Windows
            node
          name: windows_survey
          namespace: null
    release_date: '2026-12-25'
  0.1.1:
    changes:
      bugfixes:
        - A master that paused for over 20 s before it started the startd was taken
          for a startd that rejects its configuration.
        - Stopping ``corepin-restart`` could leave its drain running, which then evicted
          the node's jobs.
        - The template ``Sockets`` drew a warning from ``condor_submit`` where the
          job did not use ``$(Threads)``.
      minor_changes:
        - Each role has a README with its variables, in place of ``docs/reference.md``.
      release_summary: Safer restarts, and a tarball that Galaxy accepts.
    fragments:
      - restarts-and-galaxy.yml
    release_date: '2026-12-25'
  0.2.0:
    changes:
      bugfixes:
        - A claim is no longer dropped when the service runs out of descriptors, nor
          kept when its starter's pid is reused.
        - A job whose program cannot be run is held, as on stock HTCondor, instead
          of completing with status 127.
        - A memory limit that gives no number, such as ``Memroy * 1.25``, is refused
          instead of crashing every starter.
        - A move whose cpuset cannot be written is no longer booked.
        - A node stays closed while its drain cannot be cancelled, so that the drain
          evicts no job.
        - A restart that is killed carries on. A node that a restart has left closed
          is reported, and the next run mends it.
        - A restart with ``drain`` no longer evicts the jobs of a startd whose last
          drain was cancelled just as it ended. The defrag daemon now lets its drains
          end by themselves.
        - A run during a restart no longer takes the restart's own gate for a setting
          of the site's.
        - A slot type with its own ``START`` or retirement time is closed for a restart
          too, and keeps its jobs.
        - A waiting restart is called off when you take the change back or run ``remove``.
        - A whole-machine slot that overlaps the others is no longer read as oversubscription.
        - After a startd has rejected its settings, later runs change no other node
          until the settings change.
        - CPUs that the site's ``NUM_CPUS`` leaves spare stay spare, also under oversubscription.
        - In the report, a search for a user or a job id lists the jobs. The page
          also works with a phone and with the keyboard alone.
        - Interactive jobs and ``condor_ssh_to_job`` see the ``COREPIN_*`` variables.
        - Jobs get cpusets with ``CGROUP_ALL_DAEMONS = true``.
        - Slots that would exceed the node's memory, disk or swap, or leave new slot
          CPUs unused, are refused.
        - The ``plan`` filter gives a message for facts with empty CPU lists, and
          reads long CPU lists quickly.
        - The configuration is read with the daemons' environment.
        - The replacement for a CPU that went offline lies inside the job's slot.
        - The report shows no drift after a restart has succeeded.
        - The roles work where home directories are mounted ``noexec``.
        - The service stays up when its policy file is missing or broken.
        - The site's ``SLOT<N>_CPU_AFFINITY`` lists are kept.
        - The site's own ``USER_JOB_WRAPPER`` can be added, renamed or removed without
          another run, in any file.
        - Two runs at once cannot mix their changes to one node, and keep to one ``execute_node_max_unavailable``.
        - Where Ansible picks a Python older than 3.9, as on EL8, a newer one in ``/usr/bin``
          is found and used.
        - With no variables, ``NUM_CPUS`` follows the machine again instead of staying
          as it was at the last run.
        - With the wrapper or its Python missing or broken, jobs left the queue with
          status 127. They now run unpinned.
        - '``STARTD_ATTRS`` and ``START`` may stay in ``condor_config.local``.'
        - '``condor_off`` during a restart is no longer taken for a rejected configuration,
          and neither is a digest that differs.'
      major_changes:
        - Docker jobs are pinned, listed, moved and lent to like any other.
        - Jobs get cpusets under cgroup v1 too.
        - The new playbook ``render`` writes each node's files on the controller,
          for Puppet or an image build to ship.
        - With ``execute_node_lend_cpus``, a job whose own CPUs are full borrows idle
          ones. ``corepin replay --lend`` shows how.
        - With ``execute_node_shared_cores``, only some cores are oversubscribed,
          for jobs that use the new template ``Shared``.
        - '``corepin compare`` tells from ``condor_history`` how pinned jobs did beside
          unpinned ones.'
        - '``corepin health`` is a check for Nagios and its kin.'
        - '``corepin metrics`` and ``execute_node_metrics_dir`` serve Prometheus.
          Alert rules and a Grafana dashboard come with them.'
        - '``corepin status`` shows what each job uses and waits for, and ``corepin
          status JOB`` says what limits it. That takes half a second, unless you add
          ``--quick``.'
      minor_changes:
        - A peaceful restart can be called off, and no longer needs ``ADMINISTRATOR``
          access.
        - A site's ``NUM_CPUS``, slots and other settings may stay in ``condor_config.local``.
        - A variable such as ``corepin_make_room`` is refused, and the right name
          is given.
        - Apptainer jobs get the ``COREPIN_*`` variables and lowered thread counts,
          and a login stays on the job's CPUs.
        - In the mode ``wrapper``, ``execute_node_oversubscription`` takes a decimal
          such as 1.5.
        - Slots advertise ``CorepinFault`` and ``CorepinClosed``, which say why jobs
          cannot start through the wrapper.
        - Slots advertise ``CpuPinnedJobs``, ``CpuUnpinnedJobs``, ``CpuSplitJobs``
          and ``CpuFreeInOneNode``. A change updates the collector at once, unless
          ``execute_node_push_counts`` is false.
        - The ``plan`` playbook lists the users whose running jobs use more CPUs than
          they asked for.
        - The jobs of a second startd are pinned too.
        - The modules and filters that served only the roles, and whose pages said
          that they might change, have been replaced.
        - The roles ``defrag`` and ``access_point`` add to settings that stand in
          ``condor_config.local``.
        - The plan warns where lending, a quota, memory binding or ``make_room`` has
          no effect for want of cpusets.
        - The report begins with how well jobs are placed, and has a finding for split
          jobs. Its findings have a ``code`` for programs.
        - The search of ``execute_node_make_room`` stops after 0.06 s, so that it
          keeps no job waiting.
        - The service compares its claims with the kernel every 5 s, and sets lost
          masks and cpusets again.
        - Two jobs that share a CPU because the slots promised too much are parted
          as soon as there is room.
        - With ``per_numa`` or ``per_socket`` slots, each GPU goes to the slot of
          its own node. Such nodes may be owed a restart.
        - '``corepin --version`` works, and ``corepin status`` and the report show
          the version of each node''s service.'
        - '``corepin check`` fails when ``zz-corepin.conf`` has been removed.'
        - '``corepin replay`` reads ``condor_history -long``, and says what is wrong
          with ``-af`` output or an empty file.'
        - '``plan``, ``report`` and ``facts`` print plain text instead of a quoted
          list.'
        - '``site`` ends with a summary, prints each refusal once, and has the tags
          ``configure``, ``restart``, ``access_point`` and ``defrag``.'
        - hwloc is installed only together with another change, unless ``topology_source``
          is ``hwloc``. A failed install no longer makes every later run try again.
      release_summary: 'No job is lost to a fault of ours, idle CPUs can be lent to
        busy jobs, containers are pinned, and you can see whether it all helps.


        To upgrade from 0.1, install this version with ``--force``, and run ``corepin.htcondor.plan``
        and then ``corepin.htcondor.site``. Running jobs keep their CPUs, and your
        inventory, playbooks and submit files need no change.


        Look at the plan for two things. Where 0.1 misread your configuration, or
        a node has GPUs and per-NUMA slots, the slots change and need a restart. And
        Docker jobs, which used to run on every CPU, now get only those that they
        ask for.

        '
    fragments:
      - 0.2.0.yml
      - containers.yml
      - job-start.yml
      - reading.yml
      - rollout.yml
      - sharing.yml
      - sites.yml
      - telling.yml
    modules:
      - description: Install one file in HTCondor's config directory
        name: config_file
        namespace: ''
      - description: Print and write what a playbook has found
        name: fleet_output
        namespace: ''
      - description: Carry out the plan of an execute node
        name: node_apply
        namespace: ''
      - description: Work out what a run would do to an execute node
        name: node_plan
        namespace: ''
      - description: Restart a node's startd once its jobs have ended
        name: node_restart
        namespace: ''
      - description: Read the topology of a Linux or Windows node
        name: node_topology
        namespace: ''
      - description: Pick the nodes whose turn it is to restart
        name: restart_wave
        namespace: ''
    release_date: '2026-12-26'
