"""Other capacities. Each needs a restart."""

from contextlib import contextmanager
from pathlib import Path

import pytest

from lab import node

ROLE_ALONE = Path(__file__).parents[2] / "shared" / "execute_node.yml"
BUSY = """
usage() { sed -n 's/usage_usec //p' /sys/fs/cgroup$(cut -d : -f 3 /proc/self/cgroup)/cpu.stat; }
echo $(usage) $(date +%s%6N); timeout 8 sh -c 'while :; do :; done'; echo $(usage) $(date +%s%6N)
"""


@contextmanager
def htcondor_stopped(pool, guest):
    with pool.fresh_ads():
        guest.run("systemctl stop condor")
        yield
        guest.run("systemctl start condor")
        pool.wait(lambda: not guest.run("condor_status && condor_q", check=False).rc, "the collector and the schedd")


def resize(pool, guest, **variables):
    with htcondor_stopped(pool, guest):
        pool.play(ROLE_ALONE, **variables)
    node.set_patience(guest, node.EMULATED_PATIENCE)


def override_unit(guest, line):
    guest.write("/etc/systemd/system/condor.service.d/test.conf", f"[Service]\n{line}\n")
    guest.run("systemctl daemon-reload")


@pytest.mark.test_all("further tests in the guest")
def test_quota_memory_binding_and_exempt_users(pool, guest):
    resize(
        pool,
        guest,
        execute_node_oversubscription=4,
        execute_node_cpu_quota=True,
        execute_node_memory_binding="bind",
        execute_node_exempt_users="bob",
    )
    small = pool.probe()
    used_before, began, used_after, ended = map(int, small.run(BUSY).stdout.split())
    assert guest.read(f"{small.limits}/cpu.max") == "25000 100000\n"
    assert 0.1 < (used_after - used_before) / (ended - began) < 0.3, "a starved emulator gives less, never more"
    assert small.mems == {min(small.cpus) // 8}
    assert small.run("taskset -c 0-15 nproc").stdout == "1\n", "cpusets hold after HTCondor has restarted"

    exempt, large = pool.started([*pool.submit_probes(user="bob"), *pool.submit_probes(cpus=4, request_memory=3000)])
    assert (len(exempt.cpus), exempt.mems) == (16, {0, 1})
    assert (len(large.cpus), large.mems) == (2, {0, 1}), "a node has 2 GB, so it has a CPU in each"
    assert guest.read(f"{large.limits}/cpu.max") == "100000 100000\n"


@pytest.mark.test_all("further tests in the guest")
def test_allowed_cpus_reserved_cpus_and_whole_cores(pool, guest):
    override_unit(guest, "AllowedCPUs=4-15")
    resize(pool, guest, execute_node_count_hyperthreads=False, execute_node_reserved_cpus="4-5")
    jobs = pool.started([id for size in (1, 2, 2) for id in pool.submit_probes(cpus=size)])

    assert pool.slots()[0]["TotalCpus"] == 5
    assert [len(job.cpus) for job in jobs] == [2, 4, 4]
    assert frozenset().union(*(job.cpus_now() for job in jobs)) == set(range(6, 16))


@pytest.mark.test_all("further tests in the guest")
def test_without_delegation_the_mask_is_used(pool, guest):
    with htcondor_stopped(pool, guest):
        # What jobs outside the unit have left there would keep systemd from taking the cpuset controller back.
        guest.run("cd /sys/fs/cgroup/system.slice && find htcondor STARTD.slice -depth -type d -delete", check=False)
        override_unit(guest, "Delegate=no")
    job = pool.probe(cpus=2)

    assert len(job.cpus) == 2
    assert node.listed(job)["method"] == "mask"
    assert node.listed(job)["reason"]
