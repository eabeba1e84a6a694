---
htcondor_execute:
  hosts:
    node1:
    node2:
    node3:
