---
release_summary: >-
  With no variable set, every job now lies close together, also on a full node, on chiplets and beside its GPUs. A node gets at most
  100 lines of HTCondor configuration, one run takes a large pool through its restarts, and a switch stops all pinning at once.


  To upgrade from 0.3.0, read the breaking changes, and install this version with ``--force``. Run ``corepin.htcondor.plan``, which
  names each default that changes, and then ``corepin.htcondor.site``. Include the access points, which need the new history
  attributes. If you use ``monitoring/alerts.yml``, install it again. Running jobs keep their CPUs, no startd needs a restart, and
  submit files need no change.
