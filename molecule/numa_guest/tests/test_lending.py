"""Real busy processes borrow idle CPUs and give them back."""

import pytest

from lab import node
from lab.probe import BUSY
from plugins.module_utils import cpulist

NODES = [frozenset(range(8)), frozenset(range(8, 16))]
KILL_THE_SERVICE = "systemctl kill --signal KILL corepin.service"


def signal(job, name):
    """The command that signals a job's busy processes."""
    return f"pkill -{name} --full --cgroup {job.cgroup} 'done busy'"


@pytest.fixture(autouse=True)
def lending(guest):
    with node.policy(guest, lend_cpus="local", fill="pack", make_room=False):
        yield


@pytest.mark.test_all("further tests in the guest")
def test_a_busy_job_borrows_until_it_calms_down_or_others_need_the_cpus(pool, guest):
    job = pool.probe()
    (home,) = (cpus for cpus in NODES if job.cpus <= cpus)
    # These leave two CPUs of its node. All the emulator's CPUs share one real one, so few may be busy.
    pool.started([id for size in (8, 5) for id in pool.submit_probes(cpus=size, **{"+CpuPlacement": '"fixed"'})])
    job.run(BUSY.format(3))
    loan = pool.wait(lambda: len(cpus := job.cpus_now()) == 3 and cpus, "the job to spread") - job.cpus
    assert loan <= home
    assert f"borrows CPUs {cpulist.render(loan)}" in guest.run("corepin status").stdout

    # The first thing that the new job does is to record the borrower's mask.
    first_look = f'#!/bin/sh\ngrep Cpus_allowed_list /proc/{job.pid}/status | cut -f 2 > /srv/probes/seen\nexec "$@"\n'
    guest.write("/opt/first-look", first_look, mode="755")
    with node.site_file(guest, "50-site", "USER_JOB_WRAPPER = /opt/first-look\n"):
        owner = pool.probe(cpus=2, user="bob")
    assert (owner.cpus, cpulist.parse(guest.read("/srv/probes/seen"))) == (loan, job.cpus)

    pool.wait(lambda: job.cpus_now() & loan, "a loan from the sleeping owner")
    owner.run(BUSY.format(2))
    pool.wait(lambda: job.cpus_now() == job.cpus, "the owner to have its CPUs back")
    guest.run(signal(owner, "KILL"))

    pool.wait(lambda: job.cpus_now() & loan, "the loan to return")
    under_loan = guest.run(f"{signal(job, 'STOP')}; taskset -pc {job.pid}; {KILL_THE_SERVICE}")
    guest.run("corepin check --wait 200")
    assert cpulist.parse(under_loan.stdout.split()[-1]) > job.cpus
    assert (node.listed(job)["cpus"], job.cpus_now()) == (sorted(job.cpus), job.cpus)

    guest.run(signal(job, "CONT"))
    pool.wait(lambda: job.cpus_now() & loan, "a loan from the new service")
    guest.run(signal(job, "KILL"))
    pool.wait(lambda: job.cpus_now() == job.cpus, "the calm job to shrink")
