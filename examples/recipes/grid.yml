---
execute_node_confine: l3_cache
execute_node_lend_cpus: anywhere
