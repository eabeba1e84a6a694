"""Real busy processes borrow idle CPUs through their cpuset, and give them back."""

import pytest

from lab import node
from plugins.module_utils import cpulist

NODES = [frozenset(range(8)), frozenset(range(8, 16))]
BUSY = "for _ in $(seq {}); do sh -c 'while :; do :; done' busy > /dev/null 2>&1 & done"


def calm(job):
    job.host.run(f"pkill --full --cgroup {job.cgroup} 'done busy'")


@pytest.fixture(autouse=True)
def lending(guest):
    with node.policy(guest, lend_cpus="local"):
        yield


def test_a_busy_job_borrows_until_it_calms_down_or_others_need_the_cpus(pool, guest):
    job = pool.probe()
    (home,) = (cpus for cpus in NODES if job.cpus <= cpus)
    pool.probe(cpus=8, user="bob")  # fills the other node, and sleeps
    job.run(BUSY.format(3))
    assert pool.wait(lambda: len(cpus := job.cpus_now()) >= 3 and cpus, "the job to spread") <= home
    assert "borrows" in guest.run("corepin status").stdout

    # A new job gets the rest of the node. What it records first of all is the borrower's cpuset.
    first_look = f'cat /sys/fs/cgroup{job.cgroup}/cpuset.cpus > /srv/probes/seen; exec "$@"'
    guest.write("/opt/first-look", f"#!/bin/sh\n{first_look}\n", mode="755")
    with node.site_file(guest, "50-site", "USER_JOB_WRAPPER = /opt/first-look\n"):
        owner = pool.probe(cpus=7, user="bob")
    assert (owner.cpus, cpulist.parse(guest.read("/srv/probes/seen"))) == (home - job.cpus, job.cpus)
    pool.wait(lambda: job.cpus_now() & owner.cpus, "a loan from the sleeping owner")

    guest.run("systemctl kill --signal KILL corepin.service && corepin check --wait 120")
    assert [node.listed(each)["cpus"] for each in (job, owner)] == [sorted(job.cpus), sorted(owner.cpus)]
    pool.wait(lambda: job.cpus_now() & owner.cpus, "a loan from the new service")

    owner.run(BUSY.format(7))
    pool.wait(lambda: job.cpus_now() == job.cpus, "the owner to have its CPUs back")
    calm(owner)
    pool.wait(lambda: job.cpus_now() & owner.cpus, "the loan to return")

    calm(job)
    pool.wait(lambda: job.cpus_now() == job.cpus, "the calm job to shrink")
