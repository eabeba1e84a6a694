"""After one run with no variables. The lab's containers have real CPUs, and masks but no cpusets."""

import re
from pathlib import Path

import pytest

from lab import node
from plugins.module_utils import cpulist


def test_the_jobs_of_two_users_get_their_own_cpus(pool):
    ids = [id for host in pool.nodes for user in ("alice", "bob") for id in pool.submit_probes(user=user, on=host)]
    jobs = pool.started(ids)

    assert [job.user for job in jobs] == ["alice", "bob"] * 2
    assert len({(job.host, *job.cpus) for job in jobs}) == 4
    for job in jobs:
        assert len(job.cpus) == 1
        assert job.env["COREPIN_CPUS"] == cpulist.render(job.cpus)
        assert job.env["_CONDOR_SLOT"].startswith("slot1_")
        entry = node.listed(job)
        assert (entry["user"], entry["cpus"], entry["pinned"]) == (job.user, sorted(job.cpus), True)
    assert [ad["ExitCode"] for ad in pool.finish(*jobs)] == [0] * 4
    pool.wait(lambda: not any(node.status(host)["jobs"] for host in pool.nodes), "the claims to end")


def test_hwloc_was_installed_and_the_service_starts_at_boot(pool):
    for host in pool.nodes:
        assert host.infra.exists("lstopo-no-graphics")
        assert host.infra.service("corepin.socket").is_enabled
        assert host.infra.service("corepin.service").is_running


def test_a_mask_that_was_wiped_is_set_again(pool):
    job = pool.probe()
    assert "no cgroup controllers are delegated" in job.host.run("corepin status").stdout
    child = job.run("sleep 600 > /dev/null 2>&1 & echo $!").stdout.strip()
    job.host.run(f"taskset -p -c 0-1023 {child} && taskset -p -c 0-1023 {job.pid}")

    pool.wait(lambda: job.cpus_now() == job.cpus, "the mask")
    assert cpulist.parse(job.host.run(f"taskset -p -c {child}").stdout.split()[-1]) == job.cpus


def test_a_submit_files_environment_cannot_break_the_wrapper(pool):
    for host in pool.nodes:
        host.write("/opt/broken/libexpat.so.1", "not a library")
    hostile = {"LD_LIBRARY_PATH": "/opt/broken", "PYTHONHOME": "/nowhere", "OMP_NUM_THREADS": "7"}
    job = pool.probe(environment='"' + " ".join(f"{name}={value}" for name, value in hostile.items()) + '"')

    assert len(job.cpus) == 1
    assert hostile.items() <= job.env.items()
    assert not [name for name in job.env if name.startswith((".", "LC_", "LD_PRELOAD"))]


def test_history_records_what_a_one_second_job_got(pool):
    ads = pool.finished(
        pool.submit({"executable": "/bin/sleep", "arguments": 1, "transfer_executable": False}, count=4)
    )

    for ad in ads:
        assert len(cpulist.parse(ad["ChirpPinnedCpus"])) == 1
        assert (ad["ChirpPinnedCores"], ad["ChirpPinnedSockets"], ad["ChirpPinnedNumaNodes"]) == (1, 1, 1)
        assert ad["ChirpPinStatus"] in ("mask", "cpuset")


def test_replay_and_compare_read_the_real_history(pool):
    host, job = pool["node1"], {"executable": "/bin/sleep", "arguments": 1, "request_cpus": "2 - $(Process)"}
    ads = pool.finished(pool.submit({**job, "transfer_executable": False}, count=2, on=host))
    assert [(ad["ExitCode"], ad["CpusProvisioned"]) for ad in ads] == [(0, 2), (0, 1)]

    history = pool.access_point.run(f"condor_history -json {ads[0]['ClusterId']}").stdout
    table = host.run(f"corepin replay --host {host}", stdin=history, user="bob").stdout
    assert re.search(r"In the fewest NUMA nodes +100.0% +100.0% +100.0%", table)
    long_form = pool.access_point.run(f"condor_history -long {ads[0]['ClusterId']}").stdout
    assert host.run(f"corepin replay --host {host}", stdin=long_form, user="bob").stdout == table
    assert "Left out: 2 that ran for less than" in host.run("corepin compare", stdin=history, user="bob").stdout


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_the_manuals_recipe_for_a_trial_tells_pinned_jobs_from_unpinned_ones(pool):
    page = (Path(__file__).parents[3] / "docs/compare.md").read_text()
    setting, recipe = re.findall(r"```(?:sh)?\n(.*?)```", page, re.DOTALL)[:2]
    pool.access_point.write(f"{node.CONFIG_DIR}/50-site", setting)
    pool.access_point.run("condor_reconfig -daemon schedd")
    pool.play("remove", limit="node2")
    job = {"executable": "/bin/sleep", "arguments": 12, "transfer_executable": False, "+InTrial": True}
    ads = pool.finished([id for host in pool.nodes for id in pool.submit(job, on=host)])
    recipe = recipe.replace("condor_history", "condor_history -constraint InTrial").rstrip()
    found = pool.access_point.run(f"{recipe} --json", user="bob").json()

    assert [ad.get("MachineAttrCpuAffinityMode0") for ad in ads] == ["wrapper", None]
    assert [ad.get("MachineAttrCpuPinningReady0") for ad in ads] == [True, None]
    assert (found["verdict"], found["jobs"]) == ("cannot tell", {"unpinned": 1, "pinned": 1})
