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
        - The plan warns where lending, a quota, memory binding or ``make_room`` has
          no effect for want of cpusets.
        - The report begins with how well jobs are placed, and has a finding for split
          jobs. Its findings have a ``code`` for programs.
        - The roles ``defrag`` and ``access_point`` add to settings that stand in
          ``condor_config.local``.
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
  0.3.0:
    changes:
      breaking_changes:
        - A held job no longer has the ``ChirpCannotRun*`` attributes. Read its ``HoldReason``.
        - A job that has been moved, lent to or adopted can bind to all the CPUs that
          it once had, and is steered back within 5 s.
        - A job that starts while the service is stopped has no ``ChirpPinStatus``.
        - A node whose own wrapper is missing is no longer closed, and behaves as
          a stock one. Watch ``corepin health`` for that instead of ``CorepinClosed``.
        - A restart needs the collector. Make sure that root on each execute node
          can run ``condor_status``, and that the node shows in ``condor_status -master``.
          You can delete ``~/.ansible/corepin-restarts.json`` on the controller.
        - Every draining node of the pool counts towards ``execute_node_max_unavailable``,
          also outside the run. Raise the limit if a defrag daemon always uses it
          up.
        - Numbers have ranges, which each role's page states. Lower an ``execute_node_restart_wait``
          of more than 30 days, and write ``none`` for an ``execute_node_restart_deadline``
          of more than 365.
        - The default placement has changed. Set ``execute_node_fill`` to ``pack``
          to keep that of 0.2.0.
        - The plan refuses ``execute_node_affinity=wrapper`` on a node with ``NAMED_CHROOT``,
          where it used to warn and jobs in a chroot were then held. Choose ``native``
          or ``static`` there.
        - The plan refuses a node whose own ``USER_JOB_WRAPPER`` calls ``taskset``,
          ``numactl`` or ``hwloc-bind``, where jobs failed. Take that call out, or
          have it use ``$COREPIN_CPUS``.
        - The role ``execute_node`` now has defaults, which beat those of another
          role. If a role of yours sets ``execute_node_*`` variables in its ``defaults/``,
          move them to its ``vars/`` or to the inventory.
        - Where jobs run outside ``condor.service``, as on Enterprise Linux 9, that
          unit's ``AllowedCPUs`` limits only the daemons, as on a stock node. Such
          a node now offers all its CPUs once its startd has restarted; use ``execute_node_reserved_cpus``
          to keep some free.
        - '``corepin compare`` compares machines before and after a roll-out only
          with ``--same-machine``, unless other machines stayed unpinned and show
          what else has changed.'
        - '``corepin status`` names other users'' jobs only to root, and to users
          whom the startd''s ``ALLOW_READ`` would tell.'
        - '``execute_node_push_counts`` is now false by default, since pushing multiplied
          a node''s updates to the collector. Set it to true if you need ``CpuPinnedJobs``
          and its kin there within 30 s.'
        - '``site`` no longer makes groups such as ``corepin_pending``. Use ``execute_node_result``
          instead.'
      bugfixes:
        - A JSON history that is cut short is refused.
        - A change to the path of the site's own wrapper is no longer drift.
        - A job can read its own cpuset under cgroup v1, and with HTCondor 24.8 and
          later. Programs that use hwloc could take the whole machine for theirs.
        - A job inherits an ignored ``SIGPIPE``, as on a stock node.
        - A job whose program cannot be run is held at once and with stock's reason,
          also on HTCondor 25.4 and later and without Chirp.
        - A job with a small ``stack_size``, or with a ``libc.so.6`` of its own, starts.
        - A node whose ``START`` was set with ``condor_config_val -rset`` is named
          and not restarted, which would undo that.
        - A policy knob that is empty or ends in a comment, such as ``WANT_HOLD =
          $(UNSET)`` or ``START = True // all``, no longer stops the startd.
        - A run ends with its summary even where a whole batch is unreachable.
        - After ``remove``, a whole-machine slot or a shared slot keeps its policy
          until the startd restarts.
        - An empty value counts as unset with the role alone too, and ``check_mode``
          on a task or block works as ``--check`` does.
        - An owner has its lent CPUs back within 10 s, whatever other jobs do, and
          every loan ends when the service restarts.
        - Digits in ``STARTD_RESOURCE_PREFIX`` are not taken for the slot's number.
        - Exempt jobs and those that opted out no longer count in ``CpuUnpinnedJobs``,
          or as unpinned in ``corepin health``.
        - Forms such as ``STARTD.PREEMPT``, ``PREEMPT_VANILLA`` and ``SLOT_TYPE_1_START``
          keep our part of the policy when the site adds them after a run.
        - Huge pages do not count as room for ``memory_binding``.
        - In a history, ``undefined`` counts as absent, and numbers in quotes and
          dates in milliseconds are read rightly.
        - Jobs get cpusets, and not only masks, with ``CGROUP_ALL_DAEMONS`` on Enterprise
          Linux 9.
        - Moving a job leaves the pages that it shares with others where they are.
        - No job is lost while one of Python's shared libraries is missing.
        - No loan gets a job held by a ``CpusUsage`` policy of the node's.
        - Per-job history files that are joined with ``cat``, and the output of ``-af:ln``,
          are no longer read as one job.
        - Programs on LLVM's, Intel's or GNU OpenMP, and scripts that call ``taskset``,
          no longer die after a move or a loan.
        - The message about a full disk names the file.
        - The policy for whole-machine jobs on static slots no longer crashes a startd
          that lacks the fix for HTCONDOR-3013.
        - The report says "not measured" where no service has measured, and can be
          used on a phone and with the keyboard.
        - The shortest jobs have their placement in the history, and it takes none
          of a job's own 100 Chirp attributes.
        - With HTCondor 24.8 and later, the plan no longer warns that a ``HOOK_PREPARE_JOB``
          leaves jobs without a cgroup.
        - '``OMP_THREAD_LIMIT`` is never lowered, and no thread variable falls below
          the job''s CPUs.'
        - '``SLOT_TYPE_1.USER_JOB_WRAPPER`` no longer leaves that slot''s jobs unpinned.'
        - '``corepin compare`` no longer counts a job as unpinned just because it
          lacks ``ChirpPinStatus``. With one side empty, it counts the jobs of the
          other.'
        - '``corepin compare`` no longer reports a gain because long pinned jobs have
          not ended yet, because the work changed over time, because pinned jobs were
          lost, or because many short jobs outnumber a few long ones.'
        - '``execute_node_max_unavailable`` holds for the whole pool, also with several
          controllers, AWX or ``ansible-pull``.'
        - '``mpirun -np 8`` runs in an 8-CPU job that has four cores.'
        - '``remove`` after ``site`` in one playbook takes the collection off only
          the nodes that it names.'
      major_changes:
        - The new command ``corepin explain JOB`` says how a job ran and what to ask
          for, and ``corepin jobs`` ranks owners by the core-hours that they waste
          or wait for. The ``access_point`` role installs both.
        - The new command ``corepin measure`` tells which way to pin gets the most
          work out of an idle machine, with your own program if you like. The playbook
          ``measure`` runs it on one node of each hardware shape.
        - With ``execute_node_confine=numa_node``, jobs share all the CPUs of one
          NUMA node. The slots advertise ``CpuConfinement``.
        - With no variable set, a job now gets one CPU on each core, and the NUMA
          nodes fill evenly and by memory. ``execute_node_fill=pack`` keeps whole
          cores and fills one NUMA node first. Set it where users ask for sockets
          on shared nodes, since a balanced node seldom has a socket free. Running
          jobs keep their CPUs.
      minor_changes:
        - A job with ``+CpuPlacement = "loose"`` may bind to any CPU without an error.
        - A job's history has ``ChirpCpusWanted``, ``ChirpPeakThreads``, ``ChirpCpusBorrowed``,
          ``ChirpRemoteMemoryPercent``, ``ChirpMoves`` and ``ChirpSplit``.
        - A job's start and an idle node cost less. Starters no longer test the wrapper,
          and nothing reads the configuration every 10 s.
        - Histories are also read from the schedd's own file, from gzip files, from
          the output of ``jq`` and from below a shell prompt. One ad may have up to
          4 MiB. A terminal shows the progress.
        - In the report, each figure leads to its jobs, the drawing marks loans, and
          the address holds the search. Each node shows its way to pin, and the memory
          promised in each NUMA node.
        - Lending and ``make_room`` work on nodes that have masks only, and also for
          jobs that bind their own threads.
        - The ``defrag`` role honours ``STARTD.START``, and a slot type's own ``START``
          and ``MAXJOBRETIREMENTTIME``.
        - The file ``/run/corepin/counts`` is now ``/run/corepin/attributes``.
        - The manual has a policy that holds jobs which want far more CPUs than they
          asked for.
        - The manual has fewer pages. ``docs/trial.md`` replaces those on the first
          node and on a pilot, and the README lists all.
        - The plan names isolated CPUs, and the largest job that fits a slot for each
          NUMA node or socket.
        - The role ``execute_node`` lists its variables in ``defaults/main.yml``,
          and sets the fact ``execute_node_result``. ``site`` and ``plan`` give ``corepin_summary``
          to AWX.
        - With no variable set, the site's ``START`` is left as it is.
        - '``corepin compare`` gives its result in core-hours, names the groups that
          gained and lost most, and says how much more data a wide interval needs.
          It groups jobs by owner and command, and judges pilots by the CPU time that
          they deliver. It also reads the output of ``condor_q``. The manual has a
          longer list of attributes to collect.'
        - '``corepin compare`` has the new options ``--by``, ``--figure``, ``--lower-is-better``,
          ``--pinned`` and ``--since``.'
        - '``corepin health`` reports a startd that is down, a node that its admin
          has closed, and a look that fails.'
        - '``corepin health`` warns when another tool has changed the number of slot
          CPUs.'
        - '``plan`` names each variable that has changed since the last run, with
          its old and new value.'
      release_summary: 'Pinned jobs run faster, and there is a second way to pin.
        You can measure which way suits you, and each job''s history tells how it
        ran.


        To upgrade from 0.2.0, install this version with ``--force``, and run ``corepin.htcondor.plan``
        and then ``corepin.htcondor.site``. Include the access points, which need
        the new history attributes and get the ``corepin`` command. Running jobs keep
        their CPUs, and submit files need no change.


        Read the breaking changes first. Above all, set ``execute_node_fill: pack``
        if your users ask for sockets on shared nodes. If they set a ``stack_size``
        of 256 KiB or less, also restart each startd once, with ``condor_restart -peaceful
        -startd``.

        '
      removed_features:
        - If nodes with a ``USER_JOB_WRAPPER`` of your own still have version 0.1,
          upgrade them to 0.2.0 first, or while they are empty. A job that is starting
          during a direct upgrade would run without your wrapper.
        - The example ``memory-benchmark`` is gone. Use ``corepin measure``.
        - The report no longer reads the jobs of a node that still has version 0.1.
          Run ``site`` first.
        - The role ``config_file`` is gone. Install such a file with ``ansible.builtin.copy``,
          and reload HTCondor in a handler.
    fragments:
      - ansible-layer.yml
      - compare.yml
      - histories.yml
      - job-start-and-speed.yml
      - newer-htcondor.yml
      - release.yml
      - site-policy.yml
    modules:
      - description: Measure which way to pin gets the most work out of an idle node
        name: node_measure
        namespace: ''
      - description: Install the corepin command on an access point
        name: user_command
        namespace: ''
    plugins:
      lookup:
        - description: The hosts of the next play of a roll\-out
          name: next_hosts
          namespace: null
    release_date: '2026-12-29'
  0.4.0:
    changes:
      breaking_changes:
        - A job whose program cannot be run is now held by HTCondor itself, with code
          6, at its second start. If an expression of yours matches such jobs by ``HoldReasonCode
          == 21``, make that ``6``. The subcode is unchanged.
        - A job with a ``stack_size`` of 256 KiB or less stays in the queue until
          the startd has restarted once since the collection was first installed.
        - A restart that 0.2.0 began no longer counts against ``execute_node_max_unavailable``,
          unless the node is draining. If you upgrade from 0.2.0, let its restarts
          end first.
        - After the first batch, a node that fails no longer stops the run, until
          more than ``corepin_max_failures`` have failed, which is 5% by default.
          Set it to 0 to stop at the first.
        - Our settings are repeated only in the spellings that a node has at the time
          of the run, such as ``STARTER.USER_JOB_WRAPPER`` or ``SLOT_TYPE_1_START``.
          Run ``site`` again after you add one. ``corepin health`` names it until
          then.
        - Restarts now go on after the run. With ``execute_node_restart`` set, a node
          that must wait stays in line, and restarts when its turn comes. To call
          that off, run ``site`` with ``-e execute_node_restart=never``. If you restart
          only at night, add ``-e execute_node_restart_within=6h``, or however long
          your night is.
        - The wrapper now starts through ``/usr/bin/env``, and no longer through an
          edited copy. A job whose ``LD_LIBRARY_PATH`` holds a ``libc.so.6`` that
          does not fit the node now fails with the loader's message, as under any
          site's wrapper. Take that variable out of the submit file, and set it in
          the job's script.
        - '``corepin compare`` no longer sets the pinned and unpinned jobs of one
          machine against each other unasked. If a history with fewer than three machines
          on a side, or with both kinds of job on every machine, now gets "Cannot
          tell", add ``--same-machine``.'
        - '``execute_node_lend_cpus`` is now ``gpu_jobs`` unless you set it or ``execute_node_cpu_quota``,
          so a busy job with a GPU borrows idle CPUs beside it. Set it to ``none``
          to keep the old behaviour.'
        - '``execute_node_make_room`` is now true unless you set it, so small running
          jobs are moved to make room for a larger one. Set it to ``false`` to keep
          the old behaviour.'
        - '``execute_node_restart_wait`` is now how long the run waits for all restarts,
          and the emptiest nodes no longer go first. Raise it if your playbook needs
          every restart to have ended. A share in ``execute_node_max_unavailable``
          is now always of the pool, so write a count if your inventory is a small
          part of it.'
      bugfixes:
        - A Docker job no longer gets a cpuset of all CPUs if the service finds its
          container while that is being made.
        - A ``PreCmd`` or a hook that runs for long no longer counts as a job that could not be pinned.
        - A fault in the wrapper no longer makes the checkpoints of running jobs fail.
        - In the report, a finding's link lights that finding's CPUs, whatever was searched for before.
        - A job that cannot be run, and has ``ON_EXIT_OR_EVICT``, no longer blocks
          its slot for ten minutes.
        - A job that runs a thread for each slot CPU on an oversubscribed node is
          no longer told to ask for more after every run.
        - A job that has borrowed CPUs is no longer moved to end an overlap if it is
          spread or parallel, or has GPUs.
        - A job with GPUs in several NUMA nodes now gets CPUs beside each.
        - A job's figures leave out suspensions and earlier runs, survive restarts
          from checkpoints, and count all ranks.
        - A node's header in the report says what runs, and then what is planned. It
          gave the planned mode as if it ran.
        - If you set ``execute_node_restart_deadline`` after a node has closed without
          one, the run now says that this node keeps waiting, and how to change that.
        - A restart that did not bring the planned slots is no longer repeated by
          each run.
        - After a restart of the collector, or with two central managers, more nodes
          could close than ``execute_node_max_unavailable`` allows.
        - HTCondor 25.4 and later no longer ignore the GPUs of ``per_numa`` and ``per_socket`` slots.
        - On the report's page, each figure leads to exactly the jobs and nodes that
          it counts.
        - The browser's Back, and the page's "Back to the list", return to the same
          search, filter and position.
        - The install no longer fails where ``/usr/bin/env`` is a script, as with
          ``coreutils-single``.
        - The restart that follows a removal leaves no file behind.
        - With ``slots`` set to ``per_numa`` or ``per_socket``, GPUs that HTCondor
          finds by itself now go to their own nodes.
        - '``corepin compare`` no longer takes a job for pinned if it started while
          its node could not pin. For that, add ``CpuPinningReady`` to ``SYSTEM_JOB_MACHINE_ATTRS``.'
        - '``corepin compare`` no longer gives loss rates that seem to contradict it,
          where one side lost long jobs and the other many short ones.'
        - '``corepin jobs --since`` no longer stops at a job that left the queue late,
          and no run is longer than its ``RemoteWallClockTime``. A job that was removed
          after it had completed counts as completed.'
        - '``corepin measure`` gives each copy an empty ``TMPDIR``, and bears a command
          that fails now and then.'
        - '``corepin_up`` is now 0 whenever a new job would not be pinned.'
        - '``execute_node_result.restart_owed`` is null for a node without a plan.
          It used to be false, even where a restart was needed.'
      major_changes:
        - With no variable set, a job now gets the fewest NUMA nodes and L3 caches,
          also on a full node, and CPUs beside each of its GPUs.
      minor_changes:
        - A trace of ``corepin replay`` may give a job ``gpus``, a ``placement`` and
          ``max_sockets``.
        - Pinned jobs get ``ChirpCpusUsed``, ``ChirpBusyCpusUsed``, ``ChirpBusyCpusWanted``,
          ``ChirpSuspendedSeconds``, ``ChirpRunStart``, ``ChirpSlotCpusPerCpu`` and
          ``ChirpMaxRequestCpus``. If you copied the manual's policy for greedy jobs,
          copy it again, so that it ignores the figures of an earlier run.
        - The commands read Elasticsearch's exports, and refuse other forms of history
          with their true cause.
        - The manual has three recipes, with their files in ``examples/recipes``.
          ``corepin status``, the log and the report are worded more plainly, so a
          program should read their JSON, whose keys are unchanged.
        - The metrics ``corepin_health`` and ``corepin_problem``, ``corepin status``
          and the report say all that ``corepin health`` says. Install ``monitoring/alerts.yml``
          again for the alerts ``CorepinCannotPin``, ``CorepinWarning`` and ``CorepinMetricsGone``.
        - The modules and the lookup that only the collection's own roles and playbooks
          use now have names that begin with an underscore, such as ``_node_plan``.
          The playbooks, roles, filters, ``cpu_topology_facts`` and ``win_cpu_topology_facts``
          keep their names.
        - The report prints ``Restart needed`` where it printed ``Restart owed``.
          In its JSON, the ``kind`` is still ``restart_owed``.
        - The report's page names the CPUs that a job borrows and the jobs that own
          them, and marks a NUMA node whose jobs were promised more memory than it
          has. Huge pages no longer count as part of that memory.
        - The summary counts each node once, says what a removal has left and until
          when, and is repeated after a long recap.
        - With no variable set, ``zz-corepin.conf`` has under 100 lines, and leaves
          the start and eviction policy alone.
        - '``corepin compare`` has one method. It reads both run time and CPU time,
          tells jobs apart by their requests, and gives no verdict from less than
          half of the core-hours. The manual''s recipe lists more attributes.'
        - '``corepin explain``, ``jobs`` and ``status JOB`` share one rule, and name
          a request only where the figures carry one. ``suggested`` is now null for
          jobs whose waiting was not measured, and for groups of several sizes.'
        - '``corepin health`` warns if ``/run`` is full, or if all jobs have masks
          where cpusets were expected. The plan warns if ``numad`` runs.'
        - '``corepin jobs`` names the owners whom pinning would slow, also from the
          history of a stock pool.'
        - '``corepin off`` on a node, or the playbook ``corepin.htcondor.off``, stops
          the pinning of new jobs at once, also where the service hangs. It lasts
          through reboots and runs, until ``corepin on`` or ``corepin.htcondor.on``.
          A node has the switch once ``site`` has upgraded it. The slot attribute
          ``CorepinOff``, ``corepin health`` and the report show it. Load ``alerts.yml``
          again for the alert ``CorepinSwitchedOff``, or ``CorepinCannotPin`` fires
          instead.'
        - '``corepin status``, the report and the metrics show jobs'' caches and GPUs,
          and the history has ``ChirpSplitCaches``.'
        - '``execute_node_confine: l3_cache`` gives a job the fewest L3 caches as
          a home that it shares. ``corepin measure`` and ``corepin replay`` have it
          too.'
        - '``plan`` shows the installed and the new version, each node''s way to pin
          and its lending, and every setting that will change, defaults included.'
        - '``site --diff`` shows every text file.'
      release_summary: 'With no variable set, every job now lies close together, also
        on a full node, on chiplets and beside its GPUs. A node gets at most 100 lines
        of HTCondor configuration, one run takes a large pool through its restarts,
        and a switch stops all pinning at once.


        To upgrade from 0.3.0, read the breaking changes, and install this version
        with ``--force``. Run ``corepin.htcondor.plan``, which names each default
        that changes, and then ``corepin.htcondor.site``. Include the access points,
        which need the new history attributes. If you use ``monitoring/alerts.yml``,
        install it again. Running jobs keep their CPUs, and submit files need no change.'
    fragments:
      - a-jobs-start.yml
      - advice-and-verdicts.yml
      - close-together.yml
      - release.yml
      - six-hundred-nodes.yml
      - the-layout.yml
      - the-report-page.yml
      - the-switch.yml
    modules:
      - description: '[INTERNAL] Check the variables of a run'
        name: _check_run
        namespace: ''
      - description: '[INTERNAL] Print what a run would do'
        name: _show_plan
        namespace: ''
      - description: '[INTERNAL] Print what became of the nodes'
        name: _show_summary
        namespace: ''
      - description: '[INTERNAL] Give the outcome of a run to AWX'
        name: _summary_stats
        namespace: ''
      - description: '[INTERNAL] Export the hardware of the nodes'
        name: _write_facts
        namespace: ''
      - description: '[INTERNAL] Print and write what was measured'
        name: _write_measurements
        namespace: ''
      - description: '[INTERNAL] Write each node''s planned files on the controller'
        name: _write_rendered
        namespace: ''
      - description: '[INTERNAL] Write the report on the fleet'
        name: _write_report
        namespace: ''
    release_date: '2026-12-31'
