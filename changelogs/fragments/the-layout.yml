---
breaking_changes:
  - >-
    A restart that 0.2.0 began no longer counts against ``execute_node_max_unavailable``, unless the node is draining.
    If you upgrade from 0.2.0, let its restarts end first.
