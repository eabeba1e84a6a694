---
execute_node_confine: cpus
execute_node_lend_cpus: gpu_jobs
