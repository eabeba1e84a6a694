"""Changes that need a restart, under running jobs."""

from lab import node
from plugins.module_utils import paths

# So that the restart is called off while its own condor_drain still runs.
SLOW_DRAIN = '#!/bin/sh\nPATH=/usr/bin:/usr/sbin\ncondor_drain "$@" || exit\n[ "$1" = -cancel ] || exec sleep 15\n'


def live(host):
    """The startd's slot CPUs for each CPU, or None while it does not answer."""
    query = "condor_status -direct $(head -n 1 /var/log/condor/.startd_address) -af 'int(TotalCpus / DetectedCpus)'"
    return next(map(int, host.run(query, check=False).stdout.split()), None)


def starts(host):
    return int(host.run("grep -c 'Started DaemonCore process.*condor_startd' /var/log/condor/MasterLog").stdout)


def test_nodes_restart_in_turn_once_each_and_evict_no_job(pool):
    first, second = pool.nodes
    variables = {
        "execute_node_oversubscription": 2,
        "execute_node_restart": node.per_host(node1="peaceful", node2="drain"),
        "execute_node_restart_wait": 1,
    }
    before = [starts(host) for host in pool.nodes]
    # A nice job lowers its own retirement time, so HTCondor's restarts would evict it.
    nice, plain, other = pool.started(
        [*pool.submit_probes(on=first, nice_user=True), *pool.submit_probes(2, on=second)]
    )

    assert "waits for its turn" in pool.play(**variables).output
    assert "waits for its turn" in pool.play(limit=second, **variables).output
    assert [host.infra.file(paths.RESTARTING).exists for host in pool.nodes] == [True, False]
    ended = pool.finish(nice)
    pool.wait(lambda: live(first) == 2 and not first.infra.file(paths.RESTARTING).exists, "the first restart")

    with node.site_file(second, "/usr/local/sbin/condor_drain", SLOW_DRAIN, mode="755"):
        assert "restarts when the running ones have ended" in pool.play(**variables).output
        pool.wait(lambda: pool.slots(second)[0].get("Draining"), "the drain")
        second.run("systemctl stop corepin-restart")
    pool.wait(lambda: not pool.slots(second)[0].get("Draining"), "the drain to be called off")
    pool.play(limit=second, **variables)
    ended += pool.finish(plain, other)
    pool.wait(lambda: live(second) == 2 and not second.infra.file(paths.RESTARTING).exists, "the second restart")

    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in ended] == [(0, 1)] * 3
    assert [starts(host) for host in pool.nodes] == [count + 1 for count in before]
    assert [node.status(host)["oversubscription"] for host in pool.nodes] == [2, 2]
    assert not any(pool.play(**variables).changed.values())


def test_a_deadline_evicts_a_slow_master_is_awaited_and_a_stopped_htcondor_stays_stopped(pool):
    busy, stopped = pool.nodes
    job = pool.probe(on=busy)
    stopped.run("systemctl stop condor")
    try:
        with node.site_file(busy, "50-slow", "MASTER_BACKOFF_CONSTANT = 25\nMASTER_BACKOFF_CEILING = 25\n"):
            busy.run("condor_reconfig")
            pool.play(execute_node_restart="peaceful", execute_node_restart_deadline="2s")
        assert not stopped.infra.service("condor").is_running
    finally:
        busy.run("condor_reconfig")
        stopped.run("systemctl start condor")

    assert "condor_startd in 25 seconds" in busy.read("/var/log/condor/MasterLog")
    assert live(busy) == 1
    assert busy.run(f"kill -0 {job.pid}", check=False).rc
    pool.wait(lambda: live(stopped) == 1, "the stopped node to start with its new size")


def test_a_startd_that_rejects_a_reconfig_gets_its_files_back_and_stops_the_batches(pool):
    broken, untouched = pool.nodes
    before = [host.read(node.CONFIG) for host in pool.nodes]
    with node.site_file(broken, "zzz-trap", "if $(ASSIGN_CPU_AFFINITY)\nRANK = (((\nendif\n"):
        result = pool.play(may_fail=True, corepin_batch=1, execute_node_affinity="native")
        pool.wait(lambda: live(broken), "the startd to come back")

    assert result.rc
    assert "has its previous configuration back" in result.output
    assert [broken.read(node.CONFIG), untouched.read(node.CONFIG)] == before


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
    assert "rejected these settings" in pool.play(limit=host, may_fail=True, **too_many).output
    host.run(f"rm {paths.RESTART_OUTCOME}")
