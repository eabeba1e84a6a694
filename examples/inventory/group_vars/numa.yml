---
execute_node_confine: numa_node
