"""HTCondor simulates a GPU. The emulator has no PCI card for it and one cache to a socket, so sysfs is made up."""

import subprocess

import pytest

from lab import node, probe
from plugins.module_utils import cpulist
from tests.machines import Machine

NODE_1 = frozenset(range(8, 16))
CACHES = [frozenset(range(first, first + 4)) for first in range(0, 16, 4)]


def test_a_busy_job_borrows_cpus_beside_its_gpu_and_one_without_a_gpu_borrows_none(pool, guest, tmp_path):
    devices = Machine(sockets=2, cores=4, siblings="adjacent", gpus=[1]).write(tmp_path) / "sys/bus/pci/devices"
    guest.run(
        "mkdir -p /srv/pci && tar -C /srv/pci -x", stdin=subprocess.check_output(["tar", "-C", devices, "-c", "."])
    )
    with node.mounted(guest, {"/sys/bus/pci/devices": "/srv/pci"}):
        with_gpu = pool.probe(request_gpus=1)
        plain = pool.probe(user="bob")
        assert with_gpu.cpus <= NODE_1, "the first job of an empty machine would go to node 0"
        for job in plain, with_gpu:
            job.run(probe.BUSY.format(2))
        borrowed = pool.wait(lambda: with_gpu.cpus_now() - with_gpu.cpus, "a loan")

        assert (borrowed <= NODE_1, plain.cpus_now()) == (True, plain.cpus)
        assert f"beside its GPU {with_gpu.env['_CONDOR_AssignedGPUs']}" in guest.run("corepin status --quick").stdout
        guest.run("pkill --full 'done [b]usy'")
        pool.wait(lambda: with_gpu.cpus_now() == with_gpu.cpus, "the loan to end")


@pytest.mark.test_all("further tests in the guest")
def test_jobs_get_one_cache_as_their_own_cpus_or_as_a_home_from_which_they_spill(pool, guest):
    maps = {
        f"/sys/devices/system/cpu/cpu{cpu}/cache/index3/shared_cpu_map": f"/srv/cache{cpu // 4}" for cpu in range(16)
    }
    guest.run("; ".join(f"echo {0xF << 4 * cache:04x} > /srv/cache{cache}" for cache in range(4)))
    with node.mounted(guest, maps):
        own = pool.probe(cpus=2)
        assert any(own.cpus < cache for cache in CACHES)
        with node.policy(guest, confine="l3_cache", lend_cpus="local"):
            sharing = pool.probe(cpus=2, user="bob")
            assert (sharing.cpus in CACHES, cpulist.parse(sharing.run(probe.WIDEST_MASK).stdout)) == (
                True,
                sharing.cpus,
            )
            assert node.listed(sharing)["confine"] == "l3_cache"
            sharing.run(probe.BUSY.format(6))
            spilled = pool.wait(lambda: sharing.cpus_now() - sharing.cpus, "the job to spill")
            guest.run("pkill --full 'done [b]usy'")
        ads = pool.finish(own, sharing)

    assert {cpu // 8 for cpu in spilled} == {min(sharing.cpus) // 8}
    assert [(ad["ChirpPinStatus"], ad["ChirpSplitCaches"]) for ad in ads] == [
        ("cpuset", False),
        ("cpuset; shares its L3 cache", False),
    ]
