---
all:
  vars:
    lab_system: debian-12
htcondor_execute:
  hosts:
    bare:
