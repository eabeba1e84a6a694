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
