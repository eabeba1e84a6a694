---
execute_node_lend_cpus: local
execute_node_metrics_dir: /var/lib/prometheus/node-exporter
