"""The lab itself works, so that a failure elsewhere is the collection's."""

import pytest


def test_jobs_run_as_their_owners_and_report_their_masks(pool):
    wishes = list(zip(("alice", "bob"), pool.nodes))
    jobs = pool.started([id for user, node in wishes for id in pool.submit_probes(user=user, on=node)])

    assert [(job.user, job.host) for job in jobs] == wishes
    for job in jobs:
        assert job.cpus
        assert job.cpus == job.cpus_now()
        assert job.run("whoami").stdout.strip() == job.user
    assert [ad["ExitCode"] for ad in pool.finish(*jobs)] == [0, 0]


def test_an_owner_can_ssh_to_a_job(pool):
    job = pool.probe(user="bob")

    assert pool.ssh_to_job(job, "whoami").stdout.strip() == "bob"


def test_a_held_job_fails_the_wait_with_its_reason(pool):
    with pytest.raises(AssertionError, match="is held: submitted on hold"):
        pool.probe(hold=True)
