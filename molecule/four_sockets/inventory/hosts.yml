---
htcondor_central_manager:
  hosts:
    manager:
htcondor_submit:
  hosts:
    manager:
htcondor_execute:
  hosts:
    # lab_machine takes the fields of Machine in tests/machines.py. Its cores are per socket.
    big:
      lab_machine: {sockets: 4, cores: 12, threads: 2}
    small:
      lab_machine: {sockets: 2, cores: 8, threads: 2, gpus: [1, 1, 0]}
