---
# Do pins hold under cgroup v1? The NUMA guest again, on Debian 12's kernel, which still has those controllers.
scenario:
  name: cgroup_v1
  test_sequence: [create, converge, verify, destroy]
