---
argument_specs:
  main:
    short_description: Install the submit templates and the corepin command
    description:
      - Adds the templates C(Sockets), C(WholeMachine) and C(Shared) to those that C(condor_submit) knows.
      - Installs C(corepin), whose commands C(explain) and C(jobs) tell how jobs ran. It needs Python 3.9 or later in
        C(/usr/bin), and is left out where there is none.
    author: The corepin contributors
    options:
      access_point_state:
        type: str
        default: present
        choices: [present, absent]
        description: V(absent) removes both, but leaves the command on a host that pins jobs. Queued jobs are not affected.
