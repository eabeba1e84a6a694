---
# Does one run take a pool all the way, through the faults that a large pool meets meanwhile?
scenario:
  name: line
  test_sequence: [create, converge, verify, destroy]
