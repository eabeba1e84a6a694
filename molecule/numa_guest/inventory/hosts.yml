---
all:
  vars:
    lab_kind: guest
htcondor_central_manager:
  hosts:
    guest:
htcondor_submit:
  hosts:
    guest:
htcondor_execute:
  hosts:
    guest:
