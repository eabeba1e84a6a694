"""`corepin off` and `corepin on`, and the playbooks of those names, under running jobs."""

import json
from contextlib import ExitStack

import pytest

from lab import node
from plugins.module_utils import paths

AWKWARD_REASON = 'it\'s "slow" $(X)\nCOREPIN_OFF = \\'


def wait_for_ad(pool, host, **values):
    wanted = " && ".join(f"{name} =?= {json.dumps(value)}" for name, value in {"Machine": host.name, **values}.items())
    pool.wait(lambda: pool.access_point.run(f"condor_status -af Name -constraint '{wanted}'").stdout, wanted)


def is_unpinned(job):
    everything = job.host.run("nproc").stdout
    return len(job.cpus) == int(everything) > 1 and "COREPIN" not in job.run("env").stdout


def test_the_switch_stops_the_pinning_of_new_jobs_until_it_is_taken_back(pool):
    host = pool["node1"]
    running = pool.probe(on=host)
    assert "only root can switch pinning off" in host.run("corepin off", user="alice", check=False).stderr
    host.run("systemctl kill --signal STOP corepin.service")
    assert pool.play("off", limit=host, corepin_reason=AWKWARD_REASON).changed["node1"]
    unpinned = pool.probe(on=host)
    wait_for_ad(pool, host, CorepinOff=True, CpuPinningReady=False, CorepinFault="")
    host.run("systemctl restart corepin")
    later_run = pool.play(limit=host)
    health = host.run("corepin health", user="alice", check=False)

    assert is_unpinned(unpinned)
    assert not later_run.changed["node1"]
    assert "Pinning is switched off, and a run leaves it so" in later_run.output
    assert (health.rc, health.stdout.count(";")) == (1, 1), "one warning, with its cure"
    assert 'by root, "it\'s "slow" $(X) COREPIN_OFF = ")' in health.stdout
    assert "corepin_up 0\n" in host.run("corepin metrics").stdout
    assert pool.wait(lambda: node.listed(unpinned), "the job to be found")["reason_code"] == "switched_off"

    endings = pool.finish(unpinned)
    assert endings[0]["ChirpPinStatus"] == "unpinned: pinning was switched off"
    host.run("corepin on")
    pinned = pool.probe(on=host)
    wait_for_ad(pool, host, CorepinOff=False, CpuPinningReady=True)

    assert (len(pinned.cpus), len(running.cpus), running.cpus_now()) == (1, 1, running.cpus)
    assert pinned.cpus.isdisjoint(running.cpus)
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in endings + pool.finish(running, pinned)] == [(0, 1)] * 3


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_a_node_that_refuses_unpinned_jobs_runs_them_while_it_is_switched_off(pool, tmp_path):
    host = pool["node1"]
    pool.play(limit=host, execute_node_on_pin_failure="refuse")
    wait_for_ad(pool, host, CpuPinningReady=True)
    with ExitStack() as later:
        with node.waiting_starter(pool, host) as id:
            later.enter_context(node.service_stopped(host))
            wait_for_ad(pool, host, CorepinClosed=True)
            host.run("corepin off")
        jobs = [*pool.started([id]), pool.probe(on=host)]
        wait_for_ad(pool, host, CorepinClosed=False, CorepinOff=True)

        assert all(map(is_unpinned, jobs))
        assert [(ad["ExitCode"], ad["NumShadowStarts"]) for ad in pool.finish(*jobs)] == [(0, 1)] * 2
    pool.play("report", limit=host, execute_node_on_pin_failure="refuse", corepin_output_dir=str(tmp_path))

    assert [each["code"] for each in json.loads((tmp_path / "corepin-report.json").read_text())["findings"]] == [
        "switched_off"
    ]


@pytest.mark.test_all("long waits, and large numbers of jobs")
@pytest.mark.parametrize("mode", [{"affinity": "native"}, {"affinity": "static", "slots": "static"}], ids=str)
def test_the_switch_stops_htcondors_own_pinning_and_goes_with_a_removal(pool, mode):
    host = pool["node1"]
    host.run("corepin off")
    pool.play(limit=host, **{f"execute_node_{name}": value for name, value in mode.items()})
    pool.restart_startd(host)
    unpinned = pool.probe(on=host)
    assert is_unpinned(unpinned)
    pool.finish(unpinned)

    pool.play("on", limit=host)
    pinned = pool.probe(on=host)
    assert len(pinned.cpus) == 1
    pool.finish(pinned)

    pool.play("off", limit=host)
    pool.play("remove", limit=host)
    assert not host.infra.file(paths.SWITCHED_OFF).exists


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_the_playbook_names_a_node_whose_configuration_knows_no_switch_and_switches_the_rest(pool):
    old, new = pool.nodes
    old.run(f"sed -i '\\|{paths.SWITCHED_OFF}|d' {node.CONFIG}")
    result = pool.play("off", may_fail=True)

    assert result.rc
    assert "jobs are still pinned" in result.output
    assert f"on 1 of 2 nodes. NOT SWITCHED, since they were unreachable or failed: {old}" in result.output
    assert is_unpinned(pool.probe(on=new))
