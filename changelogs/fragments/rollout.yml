---
minor_changes:
  - The new playbook ``render`` writes each node's files on the controller, for Puppet or an image build to ship.
  - "``site`` ends with a summary, prints each refusal once, and has the tags ``configure``, ``restart``, ``access_point`` and ``defrag``."
  - "``plan``, ``report`` and ``facts`` print plain text instead of a quoted list."
  - A peaceful restart can be called off, and no longer needs ``ADMINISTRATOR`` access.
  - hwloc is installed only together with another change, unless ``topology_source`` is ``hwloc``. A failed install no longer makes every later run try again.
bugfixes:
  - A waiting restart is called off when you take the change back or run ``remove``.
  - A restart that is killed carries on. A node that a restart has left closed is reported, and the next run mends it.
  - A node stays closed while its drain cannot be cancelled, so that the drain evicts no job.
  - "``condor_off`` during a restart is no longer taken for a rejected configuration, and neither is a digest that differs."
  - After a startd has rejected its settings, later runs change no other node until the settings change.
  - The report shows no drift after a restart has succeeded.
  - Two runs at once cannot mix their changes to one node, and keep to one ``execute_node_max_unavailable``.
  - "``STARTD_ATTRS`` and ``START`` may stay in ``condor_config.local``."
