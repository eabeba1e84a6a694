---
breaking_changes:
  - >-
    A restart that 0.2.0 began no longer counts against ``execute_node_max_unavailable``, unless the node is draining.
    If you upgrade from 0.2.0, let its restarts end first.
minor_changes:
  - >-
    The modules and the lookup that only the collection's own roles and playbooks use now have names that begin with an
    underscore, such as ``_node_plan``. The playbooks, roles, filters, ``cpu_topology_facts`` and
    ``win_cpu_topology_facts`` keep their names.
  - >-
    The manual has three recipes, with their files in ``examples/recipes``. ``corepin status``, the log and the report are worded
    more plainly, so a program should read their JSON, whose keys are unchanged.
