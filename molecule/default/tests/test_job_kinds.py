"""Jobs and startds of the less usual kinds."""

from pathlib import Path

import pytest

from lab import node, probe
from plugins.module_utils import cpulist, paths

BACKFILL = """
use feature : PartitionableSlot(1)
use feature : PartitionableSlot(2)
SLOT_TYPE_2_BACKFILL = true
SLOT_TYPE_1_START = TARGET.Spare =!= true
SLOT_TYPE_2_START = TARGET.Spare =?= true
"""
SECOND_STARTD = """
OTHER = $(STARTD)
OTHER_ARGS = -local-name OTHER1
OTHER1.STARTD_NAME = other
OTHER1.STARTD_LOG = $(LOG)/StartLog.other
OTHER1.STARTD_ADDRESS_FILE = $(LOG)/.other_address
OTHER1.EXECUTE = /var/lib/condor/other
DAEMON_LIST = $(DAEMON_LIST) OTHER
DC_DAEMON_LIST = + OTHER
"""
DEDICATED = """
DedicatedScheduler = "DedicatedScheduler@manager"
STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler
CLAIM_WORKLIFE = 600
use feature : StaticSlots
"""
EXAMPLES = Path(__file__).parents[3] / "examples" / "submit"


def test_an_interactive_job_is_told_its_cpus(pool):
    pool.access_point.write("/home/alice/shell.sub", "request_cpus = 1\nqueue\n", user="alice")
    report = 'echo "told $COREPIN_CPUS has $(taskset -c -p $$ | cut -d : -f 2)"\nexit\n'
    output = pool.access_point.run("condor_submit -interactive shell.sub", user="alice", stdin=report).stdout
    _, told, _, has = next(line for line in output.splitlines() if line.startswith("told")).split()

    assert told == has
    assert len(cpulist.parse(has)) == 1


@pytest.mark.test_all("rarer kinds of jobs, sites and modes")
def test_an_overlap_with_a_backfill_job_ends_as_soon_as_there_is_room(pool):
    host = pool["node2"]
    node.site_startd(pool, host, BACKFILL)
    fillers = pool.probes(pool.slots(host)[0]["DetectedCpus"], on=host, **{"+Spare": "true"})
    primary = pool.probe(on=host, user="bob")
    (beside,) = (job for job in fillers if job.cpus == primary.cpus)
    leaving = next(job for job in fillers if job is not beside)
    pool.finish(leaving)

    pool.wait(lambda: {beside.cpus_now(), primary.cpus_now()} == {beside.cpus, leaving.cpus}, "the jobs to part")
    assert [ad["NumJobStarts"] for ad in pool.finish(beside, primary)] == [1, 1]


@pytest.mark.test_all("rarer kinds of jobs, sites and modes")
def test_the_jobs_of_a_second_startd_are_pinned_beside_the_firsts(pool):
    host = pool["node2"]
    host.run("install -d -o condor /var/lib/condor/other")
    try:
        with node.site_file(host, "50-site", SECOND_STARTD):
            host.run("condor_reconfig")
            pool.play(limit=host)
            jobs = [pool.probe(requirements=f'regexp("other", Name) == {wanted}', on=host) for wanted in (False, True)]
            assert ["/other/" in job.env["_CONDOR_SCRATCH_DIR"] for job in jobs] == [False, True]
            assert [node.listed(job)["cpus"] for job in jobs] == [sorted(job.cpus) for job in jobs]
            assert [len(job.cpus) for job in jobs] == [1, 1]
            assert jobs[0].cpus != jobs[1].cpus
    finally:
        pool.clear()
        host.run("condor_reconfig")
    pool.wait(lambda: len(pool.slots(host)) == 1, "the second startd to end")


@pytest.mark.test_all("rarer kinds of jobs, sites and modes")
def test_a_pilots_own_jobs_stay_on_the_pilots_cpus_and_get_no_claim(pool):
    script = (EXAMPLES / "pilot.sh").read_text()
    pool.access_point.write("/home/alice/pilot.sh", script, mode="755", user="alice")
    (ad,) = pool.finished(pool.submit((EXAMPLES / "pilot.sub").read_text()))
    assert pool.access_point.read("/home/alice/pilot.out") == "the pilot has CPUs {0}, and its job ran on {0}\n".format(
        ad["ChirpPinnedCpus"]
    )

    pilot = pool.probe(request_memory=1024)
    pilot.run(script)
    assert [entry["job"] for entry in node.status(pilot.host)["jobs"]] == [pilot.id]
    beside = pool.probe(on=pilot.host, user="bob")
    assert (len(beside.cpus), beside.cpus & pilot.cpus) == (1, set())


def test_each_rank_of_a_parallel_job_gets_its_own_cpus(pool):
    host = pool["node2"]
    ranks = {**probe.SUBMIT, "universe": "parallel", "machine_count": 2, "arguments": "$(Cluster).$(Node)"}
    node.site_startd(pool, host, DEDICATED)
    cluster = pool.submit(ranks)[0].partition(".")[0]
    ids = [f"{cluster}.0", f"{cluster}.1"]
    first, second = pool.wait(lambda: len(found := probe.collect(host, ids)) == 2 and found.values(), "ranks")
    pool.access_point.run("condor_rm -all")
    pool.restart_startd(host)  # or the dedicated scheduler would keep its claims

    assert (len(first.cpus), len(second.cpus), first.cpus & second.cpus) == (1, 1, set())


def test_a_local_universe_job_is_left_to_htcondor(pool):
    """The access point gets an execute node's files, as on a machine that is both."""
    host, source = pool.access_point, pool["node1"]
    files = f"{node.CONFIG} {paths.WRAPPER} {paths.HELPERS} {paths.READY}"
    host.run("tar -xP", stdin=source.run(f"tar -cP {files}").stdout)
    try:
        (id,) = pool.submit({"universe": "local", "executable": "/usr/bin/env", "output": "local.out"})
        pool.finished([id])
        assert host.run("condor_config_val -subsystem STARTER USER_JOB_WRAPPER").stdout == f"{paths.WRAPPER}\n"
    finally:
        host.run(f"rm -r {files}")

    assert "_CONDOR_SCRATCH_DIR" in host.read("/home/alice/local.out")
    assert "Using wrapper" not in host.read("/var/log/condor/StarterLog")


def test_the_example_of_the_python_bindings(pool):
    output = pool.access_point.run("python3 -", user="alice", stdin=(EXAMPLES / "bindings.py").read_text()).stdout

    assert (len(cpulist.parse(output.split()[-3])), output.split()[-1]) == (2, "mask")


@pytest.mark.test_all("rarer kinds of jobs, sites and modes")
def test_our_stand_in_offers_no_docker_that_is_missing_passes_calls_on_and_goes_with_remove(pool):
    host = pool["node1"]

    def docker():
        return host.run("condor_config_val -subsystem STARTER DOCKER").stdout.strip()

    host.write(node.LOCAL, "DOCKER = sudo /opt/site-docker\n")
    offered = host.run("condor_starter -classad").stdout
    assert (docker(), "HasFileTransfer" in offered, "HasDocker" in offered) == (paths.DOCKER, True, False)
    host.write("/opt/site-docker", '#!/bin/sh\necho "$@"\n', mode="755")
    assert host.run(f"{paths.DOCKER} rm 'a b'").stdout == "rm a b\n"
    pool.play("remove", limit=host)
    assert docker() == "sudo /opt/site-docker"
