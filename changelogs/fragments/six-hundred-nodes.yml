---
breaking_changes:
  - >-
    Restarts now go on after the run. With ``execute_node_restart`` set, a node that must wait stays in line, and restarts when its
    turn comes. To call that off, run ``site`` with ``-e execute_node_restart=never``. If you restart only at night, add
    ``-e execute_node_restart_within=6h``, or however long your night is.
  - >-
    ``execute_node_restart_wait`` is now how long the run waits for all restarts, and the emptiest nodes no longer go first.
    Raise it if your playbook needs every restart to have ended. A share in ``execute_node_max_unavailable`` is now always of the
    pool, so write a count if your inventory is a small part of it.
  - >-
    After the first batch, a node that fails no longer stops the run, until more than ``corepin_max_failures`` have failed, which is
    5% by default. Set it to 0 to stop at the first.
minor_changes:
  - >-
    ``plan`` shows the installed and the new version, each node's way to pin and its lending, and every setting that will change,
    defaults included.
  - The summary counts each node once, says what a removal has left and until when, and is repeated after a long recap.
  - "``site --diff`` shows every text file."
bugfixes:
  - After a restart of the collector, or with two central managers, more nodes could close than ``execute_node_max_unavailable`` allows.
  - "``execute_node_result.restart_owed`` is null for a node without a plan. It used to be false, even where a restart was needed."
  - The restart that follows a removal leaves no file behind.
