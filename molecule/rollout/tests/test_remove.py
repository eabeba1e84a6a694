"""Looking before, and taking it all back."""

import pytest

from lab import node
from plugins.module_utils import paths


def traces(host):
    return host.run(
        "find /etc /usr/local /run /var/lib/systemd -name '*corepin*' -not -path '/run/systemd/*'"
    ).stdout.split()


def test_the_plan_changes_nothing(pool):
    before = [node.files(host) for host in pool.nodes]
    result = pool.play("plan", execute_node_oversubscription=5, execute_node_affinity="none")

    rows = [line for line in result.output.splitlines() if "wrapper -> none" in line and "  restart " in line]
    assert all(f"-> {5 * pool.slots()[0]['DetectedCpus']} " in row for row in rows)
    assert all(host.name in "".join(rows) for host in pool.nodes)
    assert "execute_node_affinity: wrapper -> none" in result.output
    assert not any(result.changed.values())
    assert [node.files(host) for host in pool.nodes] == before


@pytest.mark.test_all("further kinds of restart and removal")
def test_removal_leaves_running_and_starting_jobs_alone(pool):
    busy, idle = pool.nodes
    busy.write("/opt/site-wrapper", '#!/bin/sh\nSITE_WRAPPER=ran exec "$@"\n', mode="755")
    with node.site_file(busy, "99-site.conf", "USER_JOB_WRAPPER = /opt/site-wrapper\n"):
        running = pool.probe(on=busy)
        with node.waiting_starter(pool, busy) as slow_start:
            output = pool.play("remove", limit="all").output
            assert (sorted(traces(busy)), traces(idle), traces(pool.manager)) == (
                [paths.HELPERS, paths.WRAPPER],
                [],
                [],
            )
            assert not any(pool.play("remove", limit="all").changed.values())
        (late,) = pool.started([slow_start])
        ended = pool.finish(running, late)
        after = pool.probe(on=busy)

    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in ended] == [(0, 1)] * 2
    assert [(job.env.get("SITE_WRAPPER"), job.env.get("COREPIN_CPUS")) for job in (late, after)] == [("ran", None)] * 2
    assert f"What remains:\n  node1: {paths.WRAPPER}" in output and "nothing is left" not in output
    assert "CpuSockets" not in pool.slots(busy)[0]
    pool.wait(lambda: not traces(busy), "the wrapper to go with its last starter")


@pytest.mark.test_all("further kinds of restart and removal")
def test_a_whole_machine_slot_keeps_its_policy_until_the_restart(pool):
    def open_slots():
        query = "condor_status -direct $(head -n 1 /var/log/condor/.startd_address) -af Start"
        return host.run(query).stdout.split()

    host = pool["node1"]
    pool.play(limit=host, execute_node_slots="static", execute_node_restart="peaceful")
    before = open_slots()
    pool.play("remove", limit=host)
    assert (open_slots(), before[0], before[-1]) == (before, "true", "undefined")
    assert not pool.play("remove", limit=host).changed["node1"]

    pool.restart_startd(host)
    assert "WholeMachineSlot" not in pool.slots(host)[0]
    pool.play("remove", limit=host)
    assert traces(host) == []


@pytest.mark.test_all("further kinds of restart and removal")
def test_nothing_stays_after_the_restart_that_a_removal_has_ordered(pool):
    host = pool["node1"]
    pool.play(limit=host, execute_node_slots="static", execute_node_restart="peaceful")
    job = pool.probe(on=host)
    output = pool.play("remove", limit=host, execute_node_restart="peaceful", execute_node_restart_wait=0).output
    pool.finish(job)

    assert "until the startd restarts. It then goes by itself." in output
    pool.wait(lambda: not traces(host), "the last of our files to go")
