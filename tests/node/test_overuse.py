"""The plan's look at running jobs, on real processes."""

import os

from lab import wait
from plugins.module_utils.condor import processes
from plugins.module_utils.rollout import overuse


def test_only_a_job_that_uses_more_than_it_asked_for_is_named(node, monkeypatch):
    """Every job counts as one second old, so that a busy machine does not change the result."""
    work = "echo $$; (ulimit -t 1; while :; do :; done); (ulimit -t 1; while :; do :; done) ; exec sleep 600"
    jobs = {"greedy": (1, work), "large": (4, work), "sleepy": (1, "echo $$; exec sleep 600")}
    pids = [
        int(node.starter(cpus, job_ad=f'Owner = "{user}"\n').launch("/bin/sh", "-c", script, wrapped=False))
        for user, (cpus, script) in jobs.items()
    ]
    wait.until(lambda: all(processes.read(pid).name == "sleep" for pid in pids), "the work to end", 120)
    monkeypatch.setattr(processes, "age", lambda _: 1)
    (job,) = overuse.of_running_jobs(processes.read(os.getpid()), [str(node.directory / "execute")])

    assert (job["user"], job["asked"], round(job["used"])) == ("greedy", 1, 2)
