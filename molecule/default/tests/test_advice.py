"""Advice for real jobs whose ads mislead: suspended, evicted, in a reused claim, checkpointing or spooled.

The lab's nodes share their CPUs with all else on the machine. So the tests hold what a job wanted, which does not
depend on that, and not what it got.
"""

import re

import pytest

from lab import node, probe
from lab.pool import COMPLETED, IDLE, RUNNING
from molecule.default.tests.test_how_jobs_ran import OFTEN, POLICY, SOON
from plugins.module_utils import paths

pytestmark = pytest.mark.test_all("real jobs that run for half a minute")

PAUSES = """
STARTD_ATTRS = $(STARTD_ATTRS) Paused
WANT_SUSPEND = true
SUSPEND = Paused =?= true
CONTINUE = Paused =!= true
POLLING_INTERVAL = 1
"""
CHECKPOINTS = """#!/bin/sh
echo >> state
for _ in 1 2; do timeout 7 sh -c 'while :; do :; done' & done
wait
[ "$(wc -l < state)" -ge 4 ] || exit 85
"""
THREADS = """
import threading
def spin():
    while True: pass
for _ in range(8): threading.Thread(target=spin).start()
"""


def figures(job):
    return node.listed(job)["figures"]


def test_a_suspended_job_keeps_its_request_and_the_suspension_is_named(pool):
    def set_paused(value):
        host.write(f"{node.CONFIG_DIR}/50-site", f"{PAUSES}Paused = {value}\n")
        host.run("condor_reconfig")

    host = pool["node1"]
    set_paused(False)
    job = pool.probe(on=host, cpus=2)
    job.run(probe.BUSY.format(2))
    node.wait_for_figures(pool, job, 12)
    set_paused(True)
    pool.wait(lambda: figures(job)["ChirpSuspendedSeconds"] >= 20, "a long suspension")
    set_paused(False)
    (ad,) = pool.finish(job)
    said = pool.explanation(job)

    assert ad["ChirpCpusWanted"] == pytest.approx(2, abs=0.6)
    assert re.search(r"it was suspended for [23]\d s", said)
    assert "request_cpus = 1" not in said


def test_the_figures_of_an_earlier_run_are_not_used_on_a_stock_node(pool):
    ours, stock = pool.nodes
    pool.play("remove", limit=stock)
    ours.write(f"{node.CONFIG_DIR}/50-site", OFTEN)
    job = pool.probe(on=ours)
    job.run(probe.BUSY.format(6))
    node.wait_for_figures(pool, job, 8)
    ours.run(f"rm -r {probe.DIRECTORY}/{job.id}/report")
    pool.access_point.run(f"condor_qedit {job.id} Requirements false && condor_vacate_job {job.id}")
    pool.reaches(job.id, IDLE)
    pool.access_point.write(f"{node.CONFIG_DIR}/50-site", POLICY + SOON + "GREEDY_GRACE = 2\n")
    pool.access_point.run(f"condor_reconfig && condor_qedit {job.id} Requirements 'Machine == \"{stock}\"'")
    (again,) = pool.started([job.id])

    def has_run_past_the_grace():
        ad = pool.queue(job.id)[job.id]
        return ad["ServerTime"] - ad["JobCurrentStartDate"] > 10 and ad

    assert pool.wait(has_run_past_the_grace, "the second run")["JobStatus"] == RUNNING
    assert pool.finish(again)[0]["ChirpCpusWanted"] > 3, "the first run's figure is still there"
    said = pool.explanation(again)
    assert "may be of an earlier run" in said
    assert not re.search("pinned to|It wanted|request_cpus", said)


def test_a_job_that_fills_a_reused_claim_is_not_told_to_grow(pool):
    host = pool["node1"]
    host.write(f"{node.CONFIG_DIR}/50-site", "CLAIM_WORKLIFE = 600\n")
    host.run("condor_reconfig")
    large = pool.probe(on=host, cpus=2)
    (waiting,) = pool.submit_probes(on=host)
    pool.finish(large)
    (job,) = pool.started([waiting])
    job.run(probe.BUSY.format("$OMP_NUM_THREADS"))
    node.wait_for_figures(pool, job, 12)
    (ad,) = pool.finish(job)
    said = pool.explanation(job)

    assert (ad["RequestCpus"], ad["CpusProvisioned"], ad["ChirpRunStart"]) == (1, 2, ad["JobCurrentStartDate"])
    assert "Its slot had 2" in said
    assert re.search("It kept to its slot|other processes ran on", said)
    assert "request_cpus" not in said


def test_a_job_that_checkpoints_by_exiting_is_measured_across_its_restarts(pool):
    pool.access_point.write("/home/alice/steps.sh", CHECKPOINTS, mode="755", user="alice")
    commands = {"executable": "steps.sh", "checkpoint_exit_code": 85, "transfer_checkpoint_files": "state"}
    (ad,) = pool.finished(pool.submit(commands))

    assert (ad["ExitCode"], ad["ChirpPinStatus"]) == (0, "mask")
    assert ad["ChirpCpusWanted"] == pytest.approx(2, abs=0.4)


def test_a_spooled_job_that_is_cleared_late_has_completed_and_hides_no_other(pool):
    def corepin(words, check=True):
        return pool.access_point.run(f"corepin {words}", user="alice", check=check)

    def now():
        return pool.access_point.run("date +%FT%T%:z").stdout.strip()

    nap = {"executable": "/bin/sleep", "transfer_executable": False, "arguments": 2}
    text = "".join(f"{name} = {value}\n" for name, value in nap.items()) + "queue\n"
    late = [pool.access_point.run("condor_submit -spool -terse", user="alice", stdin=text).stdout.split()[0]]
    late += pool.submit({**nap, "leave_in_queue": True})
    ended = max(pool.reaches(id, COMPLETED)["EnteredCurrentStatus"] for id in late)
    pool.wait(lambda: int(pool.access_point.run("date +%s").stdout) > ended, "the next second")
    since = now()
    job = pool.probe(on="node2")
    elsewhere = corepin(f"status {job.id}", check=False)
    pool.wait(lambda: "It has run for" in pool.explanation(job), "a second of running")
    pool.finish(job)
    pool.access_point.run(f"condor_rm {late[0]} && condor_qedit {late[1]} LeaveJobInQueue false", check=False)
    pool.finished(late)

    assert corepin(f"explain {late[0]}").stdout.startswith(f"Job {late[0]} of alice completed.")
    assert [group["jobs"] for group in corepin(f"jobs --since {since} --json").json()["groups"]] == [1]
    assert f"Run `corepin status {job.id}` on node2" in elsewhere.stderr


def test_threads_of_python_are_promised_no_gain_and_get_the_same_answer_each_time(pool):
    job = pool.probe()
    job.host.write("/opt/threads.py", THREADS)
    job.run("python3 /opt/threads.py > /dev/null 2>&1 &")
    node.wait_for_figures(pool, job, 15)

    def answers_from_the_same_figures():
        """The service renews a young job's figures every few seconds, and the answer may then change."""
        before = node.listed(job)["figures"]
        output = job.host.run(f"for _ in 1 2 3 4; do {paths.COMMAND} status {job.id} | sed -n 1p & done; wait").stdout
        return node.listed(job)["figures"] == before and set(output.splitlines())

    answers = pool.wait(answers_from_the_same_figures, "four answers between two updates of the figures")
    job.host.run("pkill --full '[t]hreads.py'")
    pool.finish(job)
    (answer,) = answers

    for said in answer, pool.explanation(job):
        assert "request_cpus" not in said or "not if its threads share a lock" in said
    assert "It kept its CPUs full" in said or re.search("[Ss]tart fewer|other processes", said)
