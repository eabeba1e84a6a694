"""Pins that the kernel holds, after one run with no variables."""

import pytest

from lab import node
from plugins.module_utils import cpulist, paths

NODES = [set(range(8)), set(range(8, 16))]
KILL_THE_SERVICE = "systemctl kill --signal KILL corepin.service && corepin check --wait 120"
OWN_MASK = "grep Cpus_allowed_list /proc/self/status | cut -f 2"
UNIT = "/sys/fs/cgroup/system.slice/condor.service"


def mask(result):
    return cpulist.parse(result.stdout)


def version(guest):
    return tuple(map(int, guest.run("condor_config_val CONDOR_VERSION").stdout.split(".")))


def test_jobs_get_a_core_for_each_cpu_in_one_node_and_cannot_leave(pool, guest):
    sizes = (4, 1, 2, 1)
    jobs = [pool.probe(cpus=4)]
    jobs += pool.started([id for size in sizes[1:] for id in pool.submit_probes(cpus=size, user="bob")])

    assert tuple(len(job.cpus) for job in jobs) == sizes
    assert len(frozenset().union(*(job.cpus for job in jobs))) == sum(sizes)
    for job in jobs:
        assert any(job.cpus <= cpus for cpus in NODES)
        assert len({cpu // 2 for cpu in job.cpus}) == len(job.cpus)
    assert {entry["method"] for entry in node.status(guest)["jobs"]} == {"cpuset"}

    job = jobs[0]
    own = job.limits
    assert mask(job.run(f"cat /sys/fs/cgroup{job.cgroup}/cpuset.cpus.effective")) == job.cpus
    assert mask(job.run(f"taskset -c 0-15 {OWN_MASK}")) == job.cpus
    assert mask(job.run(f"numactl --all --physcpubind 0-15 {OWN_MASK}")) == job.cpus
    assert job.run(f"echo 0-15 > {own}/cpuset.cpus", check=False).rc
    assert job.run(f"echo $$ > {own}/../cgroup.procs", check=False).rc
    child = job.run(
        f"set -e; cd {own}; mkdir child;"
        f" for pid in $(cat /sys/fs/cgroup{job.cgroup}/cgroup.procs); do echo $pid > child/cgroup.procs || :; done;"
        f" echo +cpuset > cgroup.subtree_control; echo 0-15 > child/cpuset.cpus; taskset -c 0-15 {OWN_MASK}"
    )
    assert mask(child) == job.cpus
    login = pool.ssh_to_job(jobs[1], f"taskset -c 0-15 {OWN_MASK}")
    assert mask(login) == jobs[1].cpus


@pytest.mark.test_all("further tests in the guest")
def test_claims_come_back_from_the_cpusets_when_run_is_full(pool, guest):
    first = pool.probe(cpus=8)
    guest.run(f"for claim in {paths.CLAIMS}/*; do echo junk > $claim; done")
    assert "No space" in guest.run("mount -o remount,size=64M /run; cat /dev/zero > /run/filler", check=False).stderr
    try:
        assert "/run is full" in guest.run("corepin health", check=False).stdout
        guest.run(KILL_THE_SERVICE)
        second = pool.probe(cpus=4, user="bob")
        guest.run(KILL_THE_SERVICE)
        third = pool.probe(cpus=4)
    finally:
        guest.run("rm /run/filler")

    assert first.cpus | second.cpus | third.cpus == set(range(16))
    assert [len(job.cpus) for job in (first, second, third)] == [8, 4, 4]
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.finish(first, second, third)] == [(0, 1)] * 3


@pytest.mark.test_all("further tests in the guest")
def test_with_a_prepare_hook_the_job_is_pinned_and_the_daemons_stay_free(pool, guest):
    guest.write("/opt/hook", "#!/bin/sh\ncat > /dev/null\n", mode="755")
    with node.site_file(guest, "50-hook", "STARTER_JOB_HOOK_KEYWORD = SITE\nSITE_HOOK_PREPARE_JOB = /opt/hook\n"):
        job = pool.probe(cpus=2)

    assert len(job.cpus) == 2
    expected = ("mask", "HTCondor gave the job no cgroup of its own") if version(guest) < (24, 8) else ("cpuset", "")
    assert (node.listed(job)["method"], node.listed(job)["reason"]) == expected
    assert guest.read(f"{UNIT}/leaf/cpuset.cpus.effective") == "0-15\n"


@pytest.mark.test_all("further tests in the guest")
def test_an_offline_cpu_is_replaced_and_never_given_out(pool, guest):
    single = pool.probe(cpus=1, **{"+CpuPlacement": '"fixed"'})
    victim = pool.probe(cpus=2)
    lost = max(victim.cpus)
    guest.run(f"echo 0 > /sys/devices/system/cpu/cpu{lost}/online")
    try:
        rest = pool.probe(cpus=12)
        pool.wait(lambda: len(victim.cpus_now()) == 2, "another CPU for the job")
        assert single.cpus | victim.cpus_now() | rest.cpus == set(range(16)) - {lost}
    finally:
        guest.run(f"echo 1 > /sys/devices/system/cpu/cpu{lost}/online")


@pytest.mark.test_all("further tests in the guest")
def test_jobs_from_before_the_wrapper_are_listed_and_then_adopted(pool, guest):
    with node.site_file(guest, "50-site", "NAMED_CHROOT = unused=/\n"):  # under which starters do without us
        plain, self_pinned = pool.probes(2, cpus=2, request_memory=512)
    plain.run("numactl --membind 1 sh -c 'head -c 30M /dev/zero | tail -c 30M | sleep 600' > /dev/null 2>&1 &")
    self_pinned.run("taskset -c 3 sh -c 'touch bound; exec sleep 600' > /dev/null 2>&1 &")
    pool.wait(lambda: not self_pinned.run("rm bound", check=False).rc, "the job to bind a process")
    for job in (plain, self_pinned):
        assert not pool.wait(lambda job=job: node.listed(job), "the job to be found")["pinned"]
        assert job.cpus_now() == set(range(16))

    with node.policy(guest, adopt=True):
        assert node.listed(self_pinned)["reason"] == "it pins its own threads"
    assert len(plain.cpus_now()) == 2
    assert plain.cpus_now() <= NODES[1]
    assert self_pinned.cpus_now() == set(range(16))
    assert [ad["NumJobStarts"] for ad in pool.finish(plain, self_pinned)] == [1, 1]


@pytest.mark.test_all("further tests in the guest")
def test_a_cpuset_that_is_lost_is_written_again(pool, guest):
    job = pool.probe(cpus=2)
    bottom_up = f"find {job.limits}/.. -depth -type d"
    guest.run(f"set -e; for each in $({bottom_up}); do echo -cpuset > $each/cgroup.subtree_control; done")
    node.status(guest)

    assert mask(job.run(f"taskset -c 0-15 {OWN_MASK}")) == job.cpus


@pytest.mark.test_all("further tests in the guest")
@pytest.mark.parametrize("home", [UNIT, UNIT.rpartition("/")[0]], ids=["in the unit", "beside it, as on EL9"])
def test_jobs_get_cpusets_where_the_startd_has_a_slice_of_its_own(pool, guest, home):
    """As CGROUP_ALL_DAEMONS arranges it, which HTCondor lacks before 24.8."""
    scope = f"{home}/STARTD.slice/STARTD.scope"
    guest.run(f"mkdir -p {scope} && pgrep -x condor_startd > {scope}/cgroup.procs")
    try:
        job = pool.probe(cpus=2)
    finally:
        guest.run(f"pgrep -x condor_startd > {UNIT}/leaf/cgroup.procs")

    assert "/STARTD.slice/" in job.cgroup
    assert (node.listed(job)["method"], mask(job.run(f"taskset -c 0-15 {OWN_MASK}"))) == ("cpuset", job.cpus)
