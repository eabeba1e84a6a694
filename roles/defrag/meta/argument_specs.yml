---
argument_specs:
  main:
    short_description: Drain partitionable nodes at a set rate for whole-machine jobs
    description:
      - Apply it to the central manager, which gets the defrag daemon, and to the execute nodes, which let their jobs
        finish during a drain and then wait for a whole-machine job. Only nodes that have this role are drained.
      - The playbook C(site) applies it to both when O(defrag_machines_per_hour) is set for them.
    author: The corepin contributors
    options:
      defrag_machines_per_hour:
        type: float
        default: 1
        description: How many drains start in an hour, from 0 to 1000000.
      defrag_max_draining:
        type: int
        default: 1
        description: How many nodes may drain at once, from 0 to 1000000.
      defrag_max_whole_machines:
        type: int
        default: 1
        description: No drain starts while this many nodes are empty, or run a whole-machine job. From 0 to 1000000.
      defrag_interval:
        type: int
        default: 600
        description: Seconds between the daemon's decisions, from 1 to 1000000.
      defrag_hold:
        type: int
        default: 300
        description: Seconds for which a drained node takes only whole-machine jobs, from 0 to 1000000. Allow two negotiation cycles.
      defrag_daemon:
        type: bool
        description: Whether this host runs the daemon. By default, the first of C(htcondor_central_manager) does.
      defrag_drainable:
        type: bool
        description: Whether this host may be drained. By default, every execute node may.
      defrag_state:
        type: str
        default: present
        choices: [present, absent]
        description: V(absent) removes the configuration.
