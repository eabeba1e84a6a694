---
release_summary: Safer restarts, and a tarball that Galaxy accepts.
minor_changes:
  - Each role has a README with its variables, in place of ``docs/reference.md``.
bugfixes:
  - Stopping ``corepin-restart`` could leave its drain running, which then evicted the node's jobs.
  - A master that paused for over 20 s before it started the startd was taken for a startd that rejects its configuration.
  - The template ``Sockets`` drew a warning from ``condor_submit`` where the job did not use ``$(Threads)``.
