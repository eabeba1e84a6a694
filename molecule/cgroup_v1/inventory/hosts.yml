---
all:
  vars:
    lab_kind: guest
    lab_cgroup_version: 1
htcondor_central_manager:
  hosts:
    guest:
htcondor_submit:
  hosts:
    guest:
htcondor_execute:
  hosts:
    guest:
