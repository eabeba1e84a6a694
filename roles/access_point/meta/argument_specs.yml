---
argument_specs:
  main:
    short_description: Install the submit templates for whole sockets and whole machines
    description:
      - Adds the templates C(Sockets), C(WholeMachine) and C(Shared) to those that C(condor_submit) knows.
    author: The corepin contributors
    options:
      access_point_state:
        type: str
        default: present
        choices: [present, absent]
        description: V(absent) removes the templates. Queued jobs are not affected.
