---
# Do big nodes advertise and match the right slots? Their topology is made up, so only the real CPUs can be pinned to.
scenario:
  name: four_sockets
  test_sequence: [create, converge, verify, destroy]
