---
release_summary: |
  Pinned jobs run faster, and there is a second way to pin. You can measure which way suits you, and each job's history tells how it ran.

  To upgrade from 0.2.0, install this version with ``--force``, and run ``corepin.htcondor.plan`` and then ``corepin.htcondor.site``. Include the access points, which need the new history attributes and get the ``corepin`` command. Running jobs keep their CPUs, and submit files need no change.

  Read the breaking changes first. Above all, set ``execute_node_fill: pack`` if your users ask for sockets on shared nodes. If they set a ``stack_size`` of 256 KiB or less, also restart each startd once, with ``condor_restart -peaceful -startd``.
major_changes:
  - The new command ``corepin measure`` tells which way to pin gets the most work out of an idle machine, with your own
    program if you like. The playbook ``measure`` runs it on one node of each hardware shape.
minor_changes:
  - The manual has fewer pages. ``docs/trial.md`` replaces those on the first node and on a pilot, and the README lists all.
  - The file ``/run/corepin/counts`` is now ``/run/corepin/attributes``.
breaking_changes:
  - The default placement has changed. Set ``execute_node_fill`` to ``pack`` to keep that of 0.2.0.
removed_features:
  - The example ``memory-benchmark`` is gone. Use ``corepin measure``.
bugfixes:
  - No job is lost while one of Python's shared libraries is missing.
