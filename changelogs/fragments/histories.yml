---
major_changes:
  - The new command ``corepin explain JOB`` says how a job ran and what to ask for, and ``corepin jobs`` ranks owners by
    the core-hours that they waste or wait for. The ``access_point`` role installs both.
minor_changes:
  - Histories are also read from the schedd's own file, from gzip files, from the output of ``jq`` and from below a shell
    prompt. One ad may have up to 4 MiB. A terminal shows the progress.
  - The manual has a policy that holds jobs which want far more CPUs than they asked for.
  - In the report, each figure leads to its jobs, the drawing marks loans, and the address holds the search. Each node
    shows its way to pin, and the memory promised in each NUMA node.
bugfixes:
  - Per-job history files that are joined with ``cat``, and the output of ``-af:ln``, are no longer read as one job.
  - In a history, ``undefined`` counts as absent, and numbers in quotes and dates in milliseconds are read rightly.
  - A JSON history that is cut short is refused.
  - The report says "not measured" where no service has measured, and can be used on a phone and with the keyboard.
