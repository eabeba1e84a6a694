---
# README.md describes each variable in full. One without a value is unset, and follows the site's own configuration.
# Most sites need none, or one of the recipes in docs/recipes.md.
# The topology is read as the variables in ../topology/defaults/main.yml say.

# Pinning
execute_node_affinity:  # wrapper, native, static or none; unset, it is wrapper on Linux and native on Windows
execute_node_confine: cpus  # or l3_cache, or numa_node
execute_node_fill: balance  # or pack
execute_node_lend_cpus:  # gpu_jobs, local, anywhere or none; unset, it is gpu_jobs, or none under a quota
execute_node_make_room:  # move smaller jobs aside, so that a new one lies close together; unset, it is true
execute_node_adopt: false  # also pin jobs that started without the wrapper
execute_node_exempt_users:  # accounts whose jobs are left alone
execute_node_allow_opt_out: false  # a job may ask to be left alone
execute_node_on_pin_failure: run  # or refuse

# Capacity and slots
execute_node_oversubscription:  # above 0 and up to 64; unset, it follows the site's NUM_CPUS
execute_node_count_hyperthreads:  # unset, it follows the site's COUNT_HYPERTHREAD_CPUS
execute_node_shared_cores:  # a number of cores to which alone the oversubscription applies
execute_node_reserved_cpus:  # CPUs kept for the system, such as "0-3,8"
execute_node_reserved_cores:  # or a number of whole cores
execute_node_cpu_count: measured  # or detected, for machine images
execute_node_slots: keep  # or partitionable, per_numa, per_socket or static
execute_node_whole_machine:  # on static slots: wait, suspend, preempt or off

# Memory and quotas
execute_node_cgroup_base:  # BASE_CGROUP
execute_node_cgroup_memory_policy:  # hard, custom or none
execute_node_cgroup_memory_hard_limit:  # in MiB, such as Memory * 1.25
execute_node_cgroup_memory_low_limit:  # likewise
execute_node_cgroup_swap:  # whether jobs may swap
execute_node_cpu_quota: false  # cap each job at its share, even on an idle node
execute_node_memory_binding: local  # or bind

# Monitoring
execute_node_metrics_dir:  # node_exporter's textfile directory
execute_node_push_counts: false  # tell the collector at once when the counts of jobs change

# Restarts, which a change of the slots needs
execute_node_restart: never  # or peaceful, or drain
execute_node_restart_deadline:  # 1s to 365d, after which jobs are evicted; unset, none is
execute_node_restart_wait: 60  # 0 to 30d, for which the run waits for the restarts
execute_node_restart_within:  # 1m to 30d, after which a node stops waiting for its turn; unset, it never does
execute_node_max_unavailable: 10%  # of the pool's execute nodes, or a count

# Removal
execute_node_state: present  # or absent
