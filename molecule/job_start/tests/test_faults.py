"""Real jobs while the service, a starter or a wrapper fails. The service alone is tried harder in tests/node."""

from contextlib import ExitStack

import pytest

from lab import node
from lab.pool import IDLE
from plugins.module_utils import paths


def test_killing_and_upgrading_the_service_under_a_job(pool):
    host = pool["node1"]
    first = pool.probe(on=host)
    host.run("systemctl kill --signal KILL corepin.service")
    assert node.listed(first)["cpus"] == sorted(first.cpus)

    host.run(f"echo '# an older release' >> {paths.COMMAND}")
    assert pool.play(limit=host).changed["node1"]
    second = pool.probe(on=host, user="bob")

    assert first.cpus.isdisjoint(second.cpus)
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.finish(first, second)] == [(0, 1)] * 2


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_a_killed_starter_leaks_no_cpu(pool):
    host = pool["node1"]
    job = pool.probe(on=host, job_lease_duration=20)  # or the shadow would try to reconnect for 40 minutes
    starter = node.listed(job)["starter"]
    host.run(f"rm -r /srv/probes/{job.id}; kill -KILL {starter}")
    (again,) = pool.started([job.id])

    assert [entry["cpus"] for entry in node.status(host)["jobs"]] == [sorted(again.cpus)]
    assert pool.finish(again)[0]["ExitCode"] == 0


def test_with_the_service_gone_or_hung_jobs_run_unpinned(pool):
    gone, hung = pool.nodes
    hung.run("systemctl kill --signal STOP corepin.service")
    with node.service_stopped(gone):
        jobs = pool.started([id for host in pool.nodes for id in pool.submit_probes(on=host)])

    for job in jobs:
        assert len(job.cpus) > 1
    assert "runs unpinned: the service does not answer" in hung.run("journalctl -t corepin-wrapper").stdout
    pool.wait(lambda: not hung.run("corepin check", check=False).rc, "systemd to replace the hung service")
    for job in jobs:
        assert not pool.wait(lambda job=job: node.listed(job), "the job to be found")["pinned"]
    for ad in pool.finish(*jobs):
        assert (ad["ExitCode"], ad["ChirpPinStatus"][:9]) == (0, "unpinned:")


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_a_node_that_refuses_jobs_stops_taking_them(pool):
    host = pool["node1"]
    pool.play(limit=host, execute_node_on_pin_failure="refuse")

    def ready():
        return pool.slots(host)[0].get("CpuPinningReady")

    pool.wait(ready, "the node to report that it can pin")
    beside = pool.probe(on=host)
    with ExitStack() as later:
        with node.waiting_starter(pool, host) as id:
            later.enter_context(node.service_stopped(host))
        pool.wait(lambda: "is refused" in host.run("journalctl -t corepin-wrapper").stdout, "a refusal")
        pool.wait(lambda: ready() is False, "the node to close")
        pool.reaches(id, IDLE)
        assert pool.slots(host)[0]["Start"] is not True
        login = pool.ssh_to_job(beside, "echo in")
        assert login.stdout == "in\n"
    (job,) = pool.started([id])

    assert len(job.cpus) == 1
    assert [ad["ExitCode"] for ad in pool.finish(job, beside)] == [0, 0]
    assert pool.history(beside.id)[beside.id]["NumJobStarts"] == 1
