---
# Groups from the cached facts. Fill the cache with: ansible-playbook corepin.htcondor.facts
plugin: ansible.builtin.constructed
strict: false  # a node that is not in the cache yet joins no group
keyed_groups:
  - prefix: cpu
    key: cpu_topology | corepin.htcondor.hardware_shape
groups:
  numa: cpu_topology.numa_nodes > 1
  hyperthreaded: cpu_topology.threads_per_core > 1
  gpu: cpu_topology.gpus | length > 0
