---
# Do pins hold on a NUMA kernel with cpusets? The guest is emulated and slow, so it skips what containers can show.
scenario:
  name: numa_guest
  test_sequence: [create, converge, verify, destroy]
