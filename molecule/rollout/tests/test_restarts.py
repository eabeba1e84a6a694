"""Changes that need a restart, under running jobs. The unit tests have a kill at every step."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import node, release
from lab.restarts import ADDRESS, DOUBLED, is_open, is_restarting, live, restart_state, starts
from plugins.module_utils import paths

# So that the restart is called off while its own condor_drain still runs.
# It does not return before the test has asked systemd to stop the restart.
SLOW_DRAIN = """#!/bin/sh
PATH=/usr/bin:/usr/sbin
condor_drain "$@" || exit
[ "$1" = -cancel ] || until [ -e /run/drain-may-end ]; do sleep 0.2; done
"""
FAILING_CANCEL = '#!/bin/sh\n[ "$1" != -cancel ] && PATH=/usr/bin:/usr/sbin exec condor_drain "$@"\n'
SLOW_TO_NOTICE = "POLLING_INTERVAL = 3000\nUPDATE_INTERVAL = 3000\nMAXJOBRETIREMENTTIME = 3000\n"
PULLED = """
- hosts: localhost
  gather_facts: false
  vars: {ansible_connection: ssh, ansible_host: "{{ node }}", ansible_python_interpreter: /usr/bin/python3}
  roles: [corepin.htcondor.execute_node]
"""


def reports(pool, tmp_path, **variables):
    """The lines of the report that name a kind of finding."""
    output = pool.play("report", corepin_output_dir=str(tmp_path), **variables).output
    return output.partition("Nodes that need attention")[2].partition("Wrote")[0].splitlines()[1:]


def test_nodes_restart_in_turn_once_each_and_evict_no_job(pool, tmp_path):
    first, second = pool.nodes
    variables = {**DOUBLED, "execute_node_restart": node.per_host(node1="peaceful", node2="drain")}
    before = [starts(host) for host in pool.nodes]
    # A nice job lowers its own retirement time, so HTCondor's restarts would evict it.
    nice, plain, other = pool.started(
        [*pool.submit_probes(on=first, nice_user=True), *pool.submit_probes(2, on=second)]
    )

    with node.site_file(second, "/usr/local/sbin/condor_drain", SLOW_DRAIN, mode="755"):
        assert "restarts when the running ones have ended" in pool.play(limit=first, **variables).output
        assert "and then restarts by itself" in pool.play(**variables).output
        assert [is_open(pool, host) for host in pool.nodes] == [False, True]
        assert second.run("corepin health").stdout.startswith("COREPIN OK")
        assert "without a deadline" in pool.play("plan", **variables, execute_node_restart_deadline="1h").output
        ended = pool.finish(nice)
        pool.wait(lambda: pool.slots(second)[0].get("Draining"), "the second node's turn")
        assert live(first) == 2

        second.run("systemctl stop --no-block corepin-restart")
        pool.wait(
            lambda: "deactivating" in second.run("systemctl is-active corepin-restart", check=False).stdout, "the stop"
        )
        second.run("touch /run/drain-may-end; systemctl stop corepin-restart; rm /run/drain-may-end")
    pool.wait(lambda: not pool.slots(second)[0].get("Draining"), "the drain to be called off")
    pool.play(limit=second, **variables)
    ended += pool.finish(plain, other)
    pool.wait(lambda: live(second) == 2 and not is_restarting(second), "the second restart")

    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in ended] == [(0, 1)] * 3
    assert [starts(host) for host in pool.nodes] == [count + 1 for count in before]
    assert [node.status(host)["oversubscription"] for host in pool.nodes] == [2, 2]
    assert reports(pool, tmp_path, **variables) == []
    assert not any(pool.play(**variables).changed.values())


@pytest.mark.test_all("further kinds of restart and removal")
def test_taking_the_change_back_or_a_removal_calls_the_restart_off(pool):
    taken_back, removed = pool.nodes
    jobs = pool.started([id for host in pool.nodes for id in pool.submit_probes(on=host)])
    before = [starts(host) for host in pool.nodes]
    how = {"execute_node_restart": node.per_host(node1="peaceful", node2="drain"), "execute_node_max_unavailable": 2}
    pool.play(**DOUBLED | how, execute_node_restart_deadline="1h")
    pool.wait(lambda: not is_open(pool, taken_back) and pool.slots(removed)[0].get("Draining"), "both nodes to close")
    assert "will evict its jobs 3600 s after it closed" in pool.play("plan", **DOUBLED | how).output
    output = pool.play(execute_node_state=node.per_host(node1="present", node2="absent")).output
    jobs += pool.started([id for host in pool.nodes for id in pool.submit_probes(on=host)])

    assert "Execute nodes: 2 changed." in output and "Restarts" not in output
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.finish(*jobs)] == [(0, 1)] * 4
    assert [starts(host) for host in pool.nodes] == before
    assert not removed.run("ls -d /run/corepin* /etc/condor/config.d/*corepin*", check=False).stdout


@pytest.mark.test_all("further kinds of restart and removal")
def test_a_killed_restart_is_carried_on_by_systemd_or_else_reported_and_carried_on_by_a_run(pool, tmp_path):
    killed, stranded = pool.nodes
    jobs = pool.started([id for host in pool.nodes for id in pool.submit_probes(on=host)])
    pool.play(**DOUBLED, execute_node_max_unavailable=2)
    pool.wait(lambda: not any(is_open(pool, host) for host in pool.nodes), "both nodes to close")
    killed.run("systemctl kill --signal KILL corepin-restart")
    stranded.run("systemctl kill --signal KILL corepin-restart; systemctl stop corepin-restart")
    ended = pool.finish(*jobs)
    pool.wait(lambda: live(killed) == 2 and not is_restarting(killed), "the restart to go on")

    assert "restart (interrupted)" in pool.play("plan", **DOUBLED).output
    assert reports(pool, tmp_path, **DOUBLED) == ["Closed by a restart: node2", "Restart needed: node2"]
    pool.play(execute_node_oversubscription=2)
    pool.wait(lambda: live(stranded) == 2 and is_open(pool, stranded), "the node to open")
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in ended] == [(0, 1)] * 2


@pytest.mark.test_all("further kinds of restart and removal")
def test_a_drain_that_cannot_be_cancelled_keeps_the_node_closed_and_condor_off_is_respected(pool):
    draining, switched_off = pool.nodes
    jobs = pool.started([id for host in pool.nodes for id in pool.submit_probes(on=host)])
    draining.write("/usr/local/sbin/condor_drain", FAILING_CANCEL, mode="755")
    pool.play(**DOUBLED | {"execute_node_restart": "drain", "execute_node_max_unavailable": 2})
    pool.wait(lambda: all(ad.get("Draining") for ad in pool.slots()), "both drains")
    planned = switched_off.read(node.CONFIG)
    switched_off.run("condor_off -peaceful -daemon startd")
    draining.run("systemctl kill --kill-whom main corepin-restart")

    assert "It takes no jobs until its drain has ended" in pool.play("plan", **DOUBLED).output
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.finish(*jobs)] == [(0, 1)] * 2
    pool.wait(lambda: live(draining) == 2 and not any(map(is_restarting, pool.nodes)), "both restarts to end")
    pool.wait(lambda: not live(switched_off), "the startd to end")
    assert switched_off.read(node.CONFIG) == planned
    assert "Execute nodes: 2 unchanged.\nNotes" in pool.play(**DOUBLED).output
    assert not live(switched_off)


@pytest.mark.test_all("further kinds of restart and removal")
def test_no_drain_begins_on_a_startd_that_a_late_cancel_has_left_without_retirement(pool):
    def retirement():
        return host.run(f"condor_status -direct {ADDRESS} -af MaxJobRetirementTime").stdout.split()[0]

    host = pool["node1"]
    pool.play("remove", limit=host)
    with node.site_file(host, "50-site", SLOW_TO_NOTICE):
        pool.restart_startd(host)
        last = pool.probe(on=host)
        host.run(f"condor_drain {ADDRESS}")
        pool.finish(last)
        pool.wait(lambda: retirement() == "0", "the drain to be nearly over")
        host.run(f"condor_drain -cancel {ADDRESS}")
    host.run("condor_reconfig")
    job = pool.probe(on=host)
    assert retirement() == "0", "HTCondor's own fault, which lasts until a restart"
    pool.play(limit=host, **DOUBLED | {"execute_node_restart": "drain", "execute_node_restart_wait": 5})

    assert [(ad["ExitCode"], ad.get("LastVacateTime")) for ad in pool.finish(job)] == [(0, None)]
    pool.wait(lambda: live(host) == 2 and not is_restarting(host), "the restart")


@pytest.mark.test_all("further kinds of restart and removal")
def test_nodes_that_pull_at_the_same_moment_keep_to_one_limit(pool, tmp_path):
    """Each has a home and an inventory of its own. The connection stands in for an Ansible on the node."""

    def pull(host):
        command = ["ansible-pull", "--url", tmp_path / "site", "--directory", tmp_path / host.name / "checkout"]
        command += ["--inventory", "localhost,", "--extra-vars", json.dumps({**DOUBLED, "node": host.name})]
        environment = {**os.environ, "ANSIBLE_HOME": str(tmp_path / host.name)}
        return subprocess.check_output(command, env=environment, stdin=subprocess.DEVNULL, text=True)

    (tmp_path / "site").mkdir()
    (tmp_path / "site/local.yml").write_text(PULLED)
    commit = "git init -q && git add . && git -c user.name=site -c user.email=site@example.org commit -qm Site"
    subprocess.run(commit, shell=True, cwd=tmp_path / "site", check=True)
    pool.started([id for host in pool.nodes for id in pool.submit_probes(on=host)])
    pool.play(execute_node_oversubscription=2)
    with ThreadPoolExecutor() as threads:
        outputs = list(threads.map(pull, pool.nodes))

    pool.wait(lambda: not all(is_open(pool, host) for host in pool.nodes), "a node to close")
    assert sorted(restart_state(host) == "in line" for host in pool.nodes) == [False, True]
    assert sorted("until its turn comes" in output for output in outputs) == [False, True]


@pytest.mark.test_all("further kinds of restart and removal")
def test_a_restart_of_the_last_release_counts_and_no_node_closes_without_the_collector(pool, tmp_path, monkeypatch):
    first, second = pool.nodes
    pool.probe(on=first)
    with monkeypatch.context() as old:
        old.setenv("ANSIBLE_COLLECTIONS_PATH", release.install("0.3.0", tmp_path))
        pool.play(limit=first, **DOUBLED)
    pool.wait(lambda: not is_open(pool, first), "the first node to close")

    assert "execute_node_max_unavailable is 10%" in pool.play(limit=second, **DOUBLED).output
    with node.site_file(second, "50-site", "TOOL.COLLECTOR_HOST = manager:1\n"):
        output = pool.play(limit=second, **DOUBLED, execute_node_max_unavailable=2).output
        assert "It waits, since the collector cannot tell" in output
        assert restart_state(second) == "in line"


def test_a_node_that_the_admin_has_closed_at_run_time_waits_and_is_named(pool):
    host = pool["node1"]
    node.site_startd(pool, host, "ENABLE_RUNTIME_CONFIG = true\nALLOW_CONFIG = *\nSETTABLE_ATTRS_CONFIG = START\n")
    host.run("condor_config_val -startd -rset 'START = false' && condor_reconfig")
    output = pool.play(limit=host, **DOUBLED).output
    state = live(host), is_open(pool, host)
    host.run("condor_config_val -startd -runset START && condor_reconfig")
    pool.wait(lambda: live(host) == 2 and not is_restarting(host), "the restart")

    assert state == (1, False)
    assert "node1: The startd needs a restart" in output and "condor_config_val -rset" in output


def test_a_run_that_a_removal_overtakes_plans_again(pool):
    """The lock is held until both have made their plans, so that the one that gets it second has a stale plan."""
    host = pool["node1"]

    def waiting():
        return host.run(f'grep -c -- "-> FLOCK.*:$(stat -c %i {paths.LOCK}) " /proc/locks', check=False).stdout.strip()

    holder = host.run(f"setsid flock --close {paths.LOCK} sleep 300 > /dev/null 2>&1 & echo $!").stdout.strip()
    with ThreadPoolExecutor() as threads:
        removal = threads.submit(pool.play, "remove", limit=host)
        pool.wait(lambda: waiting() == "1", "the removal to wait")
        change = threads.submit(pool.play, limit=host, execute_node_cgroup_swap=False)
        pool.wait(lambda: waiting() == "2", "the change to wait")
        host.run(f"kill -- -{holder}")

    assert removal.result().changed["node1"] and change.result().changed["node1"]
    assert len(host.run(f"ls {node.CONFIG} {paths.WRAPPER} {paths.COMMAND}", check=False).stdout.split()) in (0, 3)


@pytest.mark.test_all("further kinds of restart and removal")
def test_a_deadline_evicts_a_slow_master_is_awaited_and_a_stopped_htcondor_stays_stopped(pool):
    busy, stopped = pool.nodes
    job = pool.probe(on=busy)
    stopped.run("systemctl stop condor")
    busy.write(f"{node.CONFIG_DIR}/50-slow", "MASTER_BACKOFF_CONSTANT = 25\nMASTER_BACKOFF_CEILING = 25\n")
    busy.run("condor_reconfig")
    pool.play(**DOUBLED | {"execute_node_restart_deadline": "2s", "execute_node_restart_wait": 60})
    assert not stopped.infra.service("condor").is_running
    stopped.run("systemctl start condor")

    assert "condor_startd in 25 seconds" in busy.read("/var/log/condor/MasterLog")
    assert live(busy) == 2
    assert busy.run(f"kill -0 {job.pid}", check=False).rc
    pool.wait(lambda: live(stopped) == 2, "the stopped node to start with its new size")


def test_a_startd_that_rejects_a_reconfig_gets_its_files_back_and_stops_the_batches(pool):
    broken, untouched = pool.nodes
    before = [host.read(node.CONFIG) for host in pool.nodes]
    with node.site_file(broken, "zzz-trap", "if $(ASSIGN_CPU_AFFINITY)\nRANK = (((\nendif\n"):
        result = pool.play(may_fail=True, corepin_batch=1, execute_node_affinity="native")
        pool.wait(lambda: live(broken), "the startd to come back")
        again = pool.play(may_fail=True, corepin_batch=1, execute_node_affinity="native")

    assert result.rc and again.rc
    assert "has its previous configuration back" in result.output
    assert all(
        "1 left for a later run" in run.output and "The roll-out has stopped" in run.output for run in (result, again)
    )
    assert [broken.read(node.CONFIG), untouched.read(node.CONFIG)] == before
    assert "2 changed" in pool.play(execute_node_affinity="none").output


@pytest.mark.test_all("further kinds of restart and removal")
def test_a_startd_that_rejects_its_new_slots_gets_its_files_back(pool):
    host = pool["node1"]
    before = host.read(node.CONFIG)
    too_many = {"execute_node_slots": "static", "execute_node_oversubscription": 8, "execute_node_restart": "peaceful"}
    with node.site_file(host, "zzz-trap", "if defined SLOT_TYPE_1_BACKFILL\nMACHINE_RESOURCE_Swap = 1\nendif\n"):
        result = pool.play(limit=host, may_fail=True, **too_many)
        assert host.read(node.CONFIG) == before
        assert not host.infra.file(paths.HOLDOVER_CONFIG).exists
    pool.wait(lambda: live(host) == 1, "the startd to come back")

    assert result.rc
    assert "rejects the new configuration, and it has the previous one back" in result.output
    assert "rejected these settings" in pool.play(may_fail=True, **too_many).output
    assert pool["node2"].read(node.CONFIG) == before
