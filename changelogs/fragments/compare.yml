---
minor_changes:
  - "``corepin compare`` gives its result in core-hours, names the groups that gained and lost most, and says how much more
    data a wide interval needs. It groups jobs by owner and command, and judges pilots by the CPU time that they deliver.
    It also reads the output of ``condor_q``. The manual has a longer list of attributes to collect."
  - "``corepin compare`` has the new options ``--by``, ``--figure``, ``--lower-is-better``, ``--pinned`` and ``--since``."
breaking_changes:
  - "``corepin compare`` compares machines before and after a roll-out only with ``--same-machine``, unless other machines
    stayed unpinned and show what else has changed."
bugfixes:
  - "``corepin compare`` no longer reports a gain because long pinned jobs have not ended yet, because the work changed
    over time, because pinned jobs were lost, or because many short jobs outnumber a few long ones."
  - "``corepin compare`` no longer counts a job as unpinned just because it lacks ``ChirpPinStatus``. With one side empty,
    it counts the jobs of the other."
