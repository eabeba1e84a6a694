---
execute_node_slots: per_numa
