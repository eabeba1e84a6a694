"""Restarts that go on after the run has ended, with a limit of one, and nodes that fail during a run."""

from lab import node
from lab.restarts import DOUBLED, is_open, is_restarting, live, restart_state, starts
from plugins.module_utils import paths

ONE_AT_A_TIME = {**DOUBLED, "execute_node_max_unavailable": 1}
# The plan cannot see this, and a startd with our static slots dies of it.
TRAP = "if defined SLOT_TYPE_1_BACKFILL\nMACHINE_RESOURCE_Swap = 1\nendif\n"


def closed(hosts):
    return [host for host in hosts if host.infra.file(paths.CLOSING).exists]


def reason_to_wait(host):
    return host.run(f"cat {paths.RESTART_OUTCOME}").json()["message"]


def test_after_one_run_all_restart_in_turn_through_a_restart_of_the_collector_and_a_reboot(pool):
    *busy, rebooted = pool.nodes
    jobs = dict(zip(busy, pool.started([id for host in busy for id in pool.submit_probes(on=host)])))
    before = [starts(host) for host in busy]
    pool.play(limit=rebooted, execute_node_oversubscription=2)
    output = pool.play(limit="!node4", **ONE_AT_A_TIME).output
    pool.play(limit=rebooted, **ONE_AT_A_TIME)
    (first,) = pool.wait(lambda: closed(pool.nodes), "a node to close")
    waiting = [host for host in pool.nodes if host != first]
    assert "Next: the restarts go on by themselves" in output

    pool.manager.run("pkill --signal KILL condor_collecto")
    for reason in ("only just started", "max_unavailable"):
        pool.wait(lambda said=reason: said in reason_to_wait(waiting[0]) or closed(waiting), f"the reason {reason}")
    assert closed(pool.nodes) == [first]

    rebooted.reboot()
    pool.wait(lambda: live(rebooted) == 2, "the rebooted node to have its new size")
    assert not is_restarting(rebooted)

    ended = []
    while jobs:
        (host,) = pool.wait(lambda: closed(jobs), "the next node's turn")
        assert closed(pool.nodes) == [host] and live(host) == 1
        ended += pool.finish(jobs.pop(host))
        pool.wait(lambda host=host: live(host) == 2 and not is_restarting(host), f"{host} to restart")

    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in ended] == [(0, 1)] * 3
    assert [starts(host) for host in busy] == [count + 1 for count in before]
    assert not any(pool.play(**ONE_AT_A_TIME).changed.values())


def test_nodes_leave_the_line_when_the_change_is_taken_back_or_restarts_are_off_or_their_time_is_up(pool):
    first, taken_back, never, timed = pool.nodes
    job = pool.probe(on=first)
    before = [starts(host) for host in pool.nodes]
    pool.play(limit=first, **ONE_AT_A_TIME)
    within = node.per_host(node1="", node2="", node3="", node4="1m")
    pool.play(**ONE_AT_A_TIME, execute_node_restart_within=within)
    assert [restart_state(host) for host in (taken_back, never, timed)] == ["in line"] * 3
    assert "restart (in line)" in pool.play("plan", limit=never, **ONE_AT_A_TIME).output

    pool.play(limit="node2,node3", execute_node_oversubscription=node.per_host(node2="", node3=2))
    pool.wait(lambda: not is_restarting(timed), "the last node's time to be up")
    assert [restart_state(host) for host in (taken_back, never, timed)] == ["called off"] * 3
    pool.play(limit=first)

    pool.wait(lambda: all(is_open(pool, host) for host in pool.nodes), "all nodes to be open")
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.finish(job)] == [(0, 1)]
    assert [starts(host) for host in pool.nodes] == before


def test_a_startd_that_rejects_its_configuration_stops_those_that_wait_until_the_settings_change(pool):
    broken, waiting = pool.nodes[:2]
    bad = {**ONE_AT_A_TIME, "execute_node_slots": "static", "execute_node_oversubscription": 8}
    job, before = pool.probe(on=broken), starts(waiting)
    with node.site_file(broken, "zzz-trap", TRAP):
        pool.play(limit=broken, **bad)
        pool.play(limit=waiting, **bad)
        pool.finish(job)
        pool.wait(lambda: "node1 has rejected" in reason_to_wait(waiting), "the waiting node to hear of it")
    pool.wait(lambda: live(broken) == 1, "the startd to come back")

    assert (restart_state(waiting), starts(waiting)) == ("in line", before)
    assert "keeps the other nodes from restarting" in broken.run("corepin health", check=False).stdout
    pool.play(limit=broken)
    pool.wait(lambda: live(waiting) == 8 and not is_restarting(waiting), "the line to move again")


def test_a_node_of_a_later_batch_that_cannot_write_is_named_and_the_others_go_on(pool):
    failing = pool["node2"]
    failing.run("mv /etc/corepin /root/corepin && ln -s /proc/sys /etc/corepin")
    try:
        strict = pool.play(may_fail=True, corepin_batch=1, corepin_max_failures=0, execute_node_fill="pack")
        usual = pool.play(may_fail=True, corepin_batch=1, execute_node_fill="balance", execute_node_adopt=True)
    finally:
        failing.run("rm /etc/corepin && mv /root/corepin /etc/corepin")

    assert "Execute nodes: 1 changed, 2 left for a later run, 1 failed." in strict.output
    assert usual.rc and "Execute nodes: 3 changed, 1 failed.\nFailed:\n  node2: " in usual.output
    assert all('"adopt": true' in host.read(paths.POLICY) for host in pool.nodes if host != failing)
