"""A job inherits on our node what it inherits on a stock one, apart from what the manual lists."""

import re

import pytest

from lab import intervals, node

INHERITED = """#!/bin/sh
cd /proc/$$
while read -r line; do
    case $line in SigIgn* | SigBlk* | Umask* | NoNewPrivs* | Cap*) echo "$line" ;; esac
done < status
tr '\\0' '\\n' < environ | sort
tr '\\0' '\\n' < cmdline
cat limits oom_score_adj personality
nice
for fd in fd/*; do echo "$fd $(readlink "$fd")"; done
"""
OURS = {"COREPIN_CPUS", "COREPIN_NUMA_NODES", "COREPIN_THREADS"}
OF_THIS_RUN = re.compile(
    r"(?<=dir_)\d+|(?<=_CONDOR_ANCESTOR_).*|(?<=_PID=)\d+|(?<=slot1_)\d+|(?<=node)[12]|(?<=:\[)\d+"
)


def test_a_job_inherits_what_it_would_on_stock(pool):
    ours, stock = pool.nodes
    pool.play("remove", limit=stock)
    intervals.use_defaults(pool, ours)
    kinds = {"plain": {}, "other": {"stack_size": 1 << 20, "environment": "LD_LIBRARY_PATH=/opt A-B=1"}}
    ids = []
    for host in pool.nodes:
        host.write("/opt/inherited", INHERITED, mode="755")
        for kind, commands in kinds.items():
            job = {"executable": "/opt/inherited", "transfer_executable": False, "output": f"{kind}.{host}"}
            ids += pool.submit(job | commands, on=host)

    assert [(ad["ExitCode"], ad["NumShadowStarts"]) for ad in pool.finished(ids)] == [(0, 1)] * 4
    for kind in kinds:
        mine, theirs = (
            OF_THIS_RUN.sub("", pool.access_point.read(f"/home/alice/{kind}.{host}")).splitlines()
            for host in pool.nodes
        )
        assert {line.partition("=")[0] for line in mine} >= OURS | {"_CONDOR_SLOT"}
        assert [line for line in mine if line.partition("=")[0] not in OURS] == theirs


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_a_job_with_a_small_stack_stays_in_the_queue_until_the_startd_has_restarted(pool):
    host = pool["node1"]
    with node.broken(host, node.CONFIG, 'rm "$0"'):
        pool.restart_startd(host)
    host.run("condor_reconfig -daemon startd")
    ids = [pool.submit_probes(on=host, stack_size=size, job_lease_duration=20)[0] for size in (32768, 262144)]
    pool.wait(lambda: all(ad.get("NumShadowStarts", 0) > 1 for ad in pool.queue(*ids).values()), "a second try")
    pool.restart_startd(host)
    jobs = pool.started(ids)

    assert {(job.run("ulimit -s").stdout, len(job.cpus)) for job in jobs} == {("512\n", 1)}
    assert [ad["ExitCode"] for ad in pool.finish(*jobs)] == [0, 0]
