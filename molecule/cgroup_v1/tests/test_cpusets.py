"""A node that has booted with cgroup v1."""

from lab import node, probe
from plugins.module_utils import cpulist

CPUSETS = "/sys/fs/cgroup/cpuset"


def test_a_job_gets_a_cpuset_that_it_cannot_leave_and_borrows_through_it(pool):
    guest = pool["guest"]
    assert guest.run("stat --file-system --format %T /sys/fs/cgroup/memory").stdout == "cgroupfs\n"
    node.set_patience(guest, node.EMULATED_PATIENCE)
    with node.policy(guest, cpu_quota=True, memory_binding="bind"):
        limited = pool.probe(cpus=2, user="bob")
    job = pool.probe(cpus=1)

    assert [(len(each.cpus), node.listed(each)["method"]) for each in (limited, job)] == [(2, "cpuset"), (1, "cpuset")]
    assert node.listed(limited)["slot_cpus_source"] == "cpu.weight"
    assert limited.mems == {min(limited.cpus) // 8}
    own = guest.read(f"/proc/{limited.pid}/cpuset").strip()
    assert guest.read(f"/sys/fs/cgroup/cpu{own}/cpu.cfs_quota_us") == "200000\n"
    assert cpulist.parse(limited.run(probe.WIDEST_MASK).stdout) == limited.cpus
    assert cpulist.parse(limited.run(f"cat {CPUSETS}{own}/cpuset.cpus").stdout) == limited.cpus, "as hwloc reads it"
    assert limited.run(f"echo $$ > {CPUSETS}/tasks", check=False).rc
    assert cpulist.parse(pool.ssh_to_job(limited, probe.WIDEST_MASK).stdout) == limited.cpus

    with node.policy(guest, lend_cpus="local"):
        job.run(probe.BUSY.format(2))
        pool.wait(lambda: job.cpus_now() > job.cpus, "a loan")
        guest.run("pkill --full 'done [b]usy'")

    last = pool.probe()
    switch = f"/sys/devices/system/cpu/cpu{min(last.cpus)}/online"
    guest.run(f"echo 0 > {switch}")
    try:
        pool.wait(lambda: len(last.cpus_now()) == 1, "the job to be pinned again")
        assert cpulist.parse(last.run(probe.WIDEST_MASK).stdout) == last.cpus_now()
    finally:
        guest.run(f"echo 1 > {switch}")
    assert [ad["ExitCode"] for ad in pool.finish(limited, job, last)] == [0, 0, 0]
    pool.wait(lambda: not node.status(guest)["jobs"], "the claims to end")
    assert not guest.infra.file(f"{CPUSETS}{own}").exists
