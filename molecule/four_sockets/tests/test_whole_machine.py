"""Whole-machine jobs, on partitionable and on static slots."""

import re

from lab import node, probe
from lab.node import per_host
from lab.pool import COMPLETED, IDLE

WHOLE = probe.using("WholeMachine")
SITE_POLICY = """
POLLING_INTERVAL = 1
START = TARGET.Unwelcome =!= true
PREEMPT = TARGET.Doomed =?= true && time() > JobStart + 3
"""
SMALL = {"executable": "/bin/sleep", "arguments": "$RANDOM_INTEGER(4, 9)", "transfer_executable": False}


def is_paused(job):
    """By a signal, or by the freezer."""
    state = job.host.run(f"grep State /proc/{job.pid}/status; cat /sys/fs/cgroup{job.cgroup}/cgroup.events").stdout
    return "stopped" in state or "frozen 1" in state


def is_closed(host):
    """As the startd itself has it."""
    ask = 'condor_status -direct "$(head -n 1 /var/log/condor/.startd_address)" -af WholeMachineClaimed'
    return set(host.run(ask).stdout.split()) == {"true"}


def test_defrag_lets_a_whole_machine_job_past_a_stream_of_small_ones(pool):
    def finished_small():
        return [ad for ad in pool.history().values() if ad["Cmd"] == "/bin/sleep" and ad["JobStatus"] == COMPLETED]

    pool.manager.run("condor_userprio -setfactor alice@lab 1 && condor_userprio -setfactor bob@lab 1000000")
    pool.submit({**SMALL, "request_cpus": 8}, count=200, on="small")
    pool.wait(lambda: pool.slots("small")[0]["Cpus"] == 0, "a full node")
    (id,) = pool.submit(WHOLE, user="bob", on="small")
    pool.wait(lambda: len(finished_small()) >= 8, "the node to turn over twice")
    assert pool.queue(id)[id]["JobStatus"] == IDLE, "without defrag, it starves"

    daemons = pool.manager.run("condor_config_val DAEMON_LIST").stdout
    pool.manager.write(node.LOCAL, f"DAEMON_LIST = {daemons}SUBMIT_TEMPLATE_NAMES = Theirs\n")
    pool["small"].write(node.LOCAL, "STARTD.START = True // all\nSLOT_TYPE_0_MAXJOBRETIREMENTTIME = 0\n")
    rate = {"defrag_machines_per_hour": 3600, "defrag_interval": 5, "defrag_hold": 8}
    pool.play(limit="manager,small", **rate)
    (whole,) = pool.started([id])
    assert [ad["CpusProvisioned"] for ad in pool.finish(whole)] == [32]

    # With none queued, each drain ends in a wait, and the wait in small jobs.
    drained_before = pool.slots("small")[0]["LastDrainStopTime"]
    drained = pool.wait(
        lambda: (stop := pool.slots("small")[0]["LastDrainStopTime"]) > drained_before and stop, "another drain"
    )
    pool.wait(lambda: any(ad["JobCurrentStartDate"] > drained for ad in finished_small()), "small jobs again")
    assert {ad["NumJobStarts"] for ad in finished_small()} == {1}

    # Switching it off in mid-drain evicts nothing either.
    pool.access_point.run("condor_rm -all")
    long_job = pool.probe(on="small")
    pool.wait(lambda: pool.slots("small")[0].get("Draining"), "a drain")
    pool.play(limit="manager,small", defrag_state="absent")
    pool.wait(lambda: not pool.slots("small")[0].get("Draining"), "the drain to be called off")
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.finish(long_job)] == [(0, 1)]


def test_on_static_slots_running_jobs_are_waited_for_suspended_or_preempted(pool):
    waits, other = pool.nodes
    static = {"execute_node_slots": "static", "execute_node_count_hyperthreads": False}
    static["execute_node_reserved_cores"] = per_host(big=45, small=13)
    with node.site_file(waits, "50-site", SITE_POLICY), node.site_file(other, "50-site", SITE_POLICY):
        pool.play(execute_node_whole_machine=per_host(big="", small="suspend"), **static)
        pool.restart_startd()
        (unwelcome,) = pool.submit_probes(**{"+Unwelcome": True})
        awaited, paused = pool.started([id for host in pool.nodes for id in pool.submit_probes(on=host)])
        waiting, running = (pool.submit(WHOLE, user="bob", on=host) for host in pool.nodes)
        pool.wait(lambda: [ad["Activity"] for ad in pool.slots(waits)][-1] == "Suspended", "the big job to wait")
        pool.wait(lambda: is_paused(paused), "the small job to be suspended")
        latecomers = [id for host in pool.nodes for id in pool.submit_probes(on=host)]
        assert not is_paused(awaited)

        ended = pool.finish(awaited)
        whole = pool.started(waiting + running)
        pool.wait(lambda: not any(map(is_paused, whole)), "the big jobs to run")
        assert {ad["JobStatus"] for ad in pool.queue(*latecomers).values()} == {IDLE}
        assert [ad["CpusProvisioned"] for ad in pool.finish(*whole)] == [3, 3]
        ended += pool.finish(paused, *pool.started(latecomers))
        assert {(ad["ExitCode"], ad["NumJobStarts"]) for ad in ended} == {(0, 1)}

        pool.play(limit=other, execute_node_whole_machine="preempt", **static)
        pool.submit_probes(on=waits, **{"+Doomed": True})
        evicted = pool.probe(on=other)
        whole = pool.probe(user="bob", on=other, **{"+RequiresWholeMachine": True})  # the attribute alone will do
        pool.reaches(evicted.id, IDLE)
        pool.wait(lambda: not is_paused(whole), "the big job to run")
        pool.wait(lambda: "PREEMPT is TRUE" in waits.read("/var/log/condor/StartLog"), "the site's PREEMPT")
        assert pool.queue(unwelcome)[unwelcome]["NumJobStarts"] == 0


def test_a_claim_that_comes_just_after_a_whole_machine_job_does_no_harm(pool):
    """A startd without the fix for HTCONDOR-3013 uses freed memory if START is false for such a claim."""
    host = pool["small"]

    def log():
        return host.read("/var/log/condor/StartLog")[earlier:]

    # The collector keeps offering the small slots, since it hears of them only when they change.
    host.write(node.LOCAL, "UPDATE_INTERVAL = 300\nPOLLING_INTERVAL = 1\n")
    static = {"execute_node_slots": "static", "execute_node_count_hyperthreads": False}
    pool.play(limit=host, execute_node_reserved_cores=13, **static)
    pool.restart_startd(host)
    whole = pool.probe(user="bob", on=host, **{"+RequiresWholeMachine": True})
    pool.wait(lambda: is_closed(host), "the small slots to see it")
    earlier = len(host.read("/var/log/condor/StartLog"))
    late = pool.submit_probes(on=host)
    pool.wait(
        lambda: re.search("START is false|Requirements (check failed|not satisfied)", log()),
        "a claim to be turned down",
    )

    assert "START is false" not in log()
    ended = pool.finish(whole) + pool.finish(*pool.started(late))
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in ended] == [(0, 1), (0, 1)]
