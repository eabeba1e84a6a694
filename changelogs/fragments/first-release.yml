---
release_summary: The first release.
major_changes:
  - The playbook ``site`` pins each HTCondor job to its own cores, in a cpuset where the node has cgroup v2.
  - With ``execute_node_make_room``, small jobs move aside so that a large one fits one NUMA node.
  - The submit templates ``Sockets`` and ``WholeMachine``, and the role ``defrag``, serve jobs that need a shape.
  - Windows execute nodes get the machine attributes, ``NUM_CPUS`` and native affinity.
  - The playbooks ``plan``, ``facts``, ``report`` and ``remove`` preview, show and undo a roll-out.
