---
# Does all that needs no HTCondor work on Debian 12, which has none?
ansible:
  playbooks:
    converge: converge.yml

scenario:
  name: no_htcondor
  test_sequence: [create, converge, verify, destroy]
