---
minor_changes:
  - The role ``execute_node`` lists its variables in ``defaults/main.yml``, and sets the fact ``execute_node_result``.
    ``site`` and ``plan`` give ``corepin_summary`` to AWX.
  - "``plan`` names each variable that has changed since the last run, with its old and new value."
  - "``corepin health`` warns when another tool has changed the number of slot CPUs."
breaking_changes:
  - A restart needs the collector. Make sure that root on each execute node can run ``condor_status``, and that the node
    shows in ``condor_status -master``. You can delete ``~/.ansible/corepin-restarts.json`` on the controller.
  - Every draining node of the pool counts towards ``execute_node_max_unavailable``, also outside the run. Raise the limit
    if a defrag daemon always uses it up.
  - Numbers have ranges, which each role's page states. Lower an ``execute_node_restart_wait`` of more than 30 days, and
    write ``none`` for an ``execute_node_restart_deadline`` of more than 365.
  - "``site`` no longer makes groups such as ``corepin_pending``. Use ``execute_node_result`` instead."
  - The role ``execute_node`` now has defaults, which beat those of another role. If a role of yours sets
    ``execute_node_*`` variables in its ``defaults/``, move them to its ``vars/`` or to the inventory.
removed_features:
  - The role ``config_file`` is gone. Install such a file with ``ansible.builtin.copy``, and reload HTCondor in a handler.
  - If nodes with a ``USER_JOB_WRAPPER`` of your own still have version 0.1, upgrade them to 0.2.0 first, or while they
    are empty. A job that is starting during a direct upgrade would run without your wrapper.
  - The report no longer reads the jobs of a node that still has version 0.1. Run ``site`` first.
bugfixes:
  - "``remove`` after ``site`` in one playbook takes the collection off only the nodes that it names."
  - "``execute_node_max_unavailable`` holds for the whole pool, also with several controllers, AWX or ``ansible-pull``."
  - A node whose ``START`` was set with ``condor_config_val -rset`` is named and not restarted, which would undo that.
  - After ``remove``, a whole-machine slot or a shared slot keeps its policy until the startd restarts.
  - A change to the path of the site's own wrapper is no longer drift.
  - An empty value counts as unset with the role alone too, and ``check_mode`` on a task or block works as ``--check`` does.
  - A run ends with its summary even where a whole batch is unreachable.
  - Exempt jobs and those that opted out no longer count in ``CpuUnpinnedJobs``, or as unpinned in ``corepin health``.
  - The message about a full disk names the file.
