---
minor_changes:
  - >-
    The report's page names the CPUs that a job borrows and the jobs that own them, and marks a NUMA node whose jobs
    were promised more memory than it has. Huge pages no longer count as part of that memory.
  - >-
    The report prints ``Restart needed`` where it printed ``Restart owed``. In its JSON, the ``kind`` is still
    ``restart_owed``.
bugfixes:
  - On the report's page, each figure leads to exactly the jobs and nodes that it counts.
  - A node's header on that page says what runs, and then what is planned. It gave the planned mode as if it ran.
  - A finding's link lights that finding's CPUs, whatever was searched for before.
  - The browser's Back, and the page's "Back to the list", return to the same search, filter and position.
