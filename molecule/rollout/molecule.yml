---
# Can a pool be changed, restarted, upgraded and restored under its jobs? The nodes are those of the scenario default.
scenario:
  name: rollout
  test_sequence: [create, converge, verify, destroy]
