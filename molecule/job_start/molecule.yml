---
# Does a job start as on stock, whatever of ours is broken? The nodes are those of the scenario default.
scenario:
  name: job_start
  test_sequence: [create, converge, verify, destroy]
