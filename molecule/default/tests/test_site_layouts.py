"""Layouts and habits that sites have, on real daemons. tests/htcondor/test_sites.py has more of each kind."""

import pytest

from lab import node
from plugins.module_utils import paths

OVERLAPPING = """
NUM_CPUS = 2 * $(DETECTED_CORES)
SLOT_TYPE_1 = cpus=$(DETECTED_CORES)
SLOT_TYPE_1_PARTITIONABLE = true
NUM_SLOTS_TYPE_1 = 1
SLOT_TYPE_2 = cpus=$(DETECTED_CORES)
NUM_SLOTS_TYPE_2 = 1
"""
# Each slot has the CPU that it would not get by itself.
OWN_LISTS = """
SLOT_TYPE_1 = cpus=1
NUM_SLOTS_TYPE_1 = 2
ENFORCE_CPU_AFFINITY = true
SLOT1_CPU_AFFINITY = 1
SLOT2_CPU_AFFINITY = 0
"""
OWN_POLICY = """
use feature : PartitionableSlot(1)
SLOT_TYPE_1_START = TARGET.Owner =!= "nobody"
SLOT_TYPE_1_MAXJOBRETIREMENTTIME = 0
"""
DROP_IN = "/etc/systemd/system/condor.service.d/extras.conf"


@pytest.mark.test_all("rarer kinds of jobs, sites and modes")
def test_a_slot_that_overlaps_the_others_and_slots_with_lists_of_their_own(pool):
    overlapping, listed = pool.nodes
    cpus = pool.slots(overlapping)[0]["DetectedCpus"]
    pool.play("remove")
    node.site_startd(pool, overlapping, OVERLAPPING)
    node.site_startd(pool, listed, OWN_LISTS, node.LOCAL)
    assert "needs a restart" not in pool.play().output
    for slot in (2, 1):
        job = pool.probe(on=overlapping, cpus=cpus, requirements=f"SlotID == {slot}")
        assert job.env["COREPIN_CPUS"] == f"0-{cpus - 1}"
        pool.finish(job)
    assert [pool.probe(on=listed, requirements=f"SlotID == {slot}").cpus for slot in (1, 2)] == [{1}, {0}]


@pytest.mark.test_all("rarer kinds of jobs, sites and modes")
def test_a_count_and_a_wrapper_that_only_the_daemons_environment_leads_to(pool):
    host = pool["node2"]
    host.write("/opt/site-wrapper", '#!/bin/sh\nSITE_WRAPPER=ran exec "$@"\n', mode="755")
    host.write("/opt/extras", "NUM_CPUS = 1\nUSER_JOB_WRAPPER = /opt/site-wrapper\n")

    def restart_htcondor():
        with pool.fresh_ads(host):
            host.run("systemctl daemon-reload && systemctl restart condor")

    host.write(DROP_IN, "[Service]\nEnvironment=EXTRAS=/opt/extras\n")
    host.write(node.LOCAL, "include ifexist : $ENV(EXTRAS)\n")
    restart_htcondor()
    pool.play(limit=host, execute_node_oversubscription=3, execute_node_restart="peaceful")
    job = pool.probe(on=host, cpus=3)

    assert (pool.slots(host)[0]["TotalCpus"], node.status(host)["capacity"]) == (3, 3)
    assert (len(job.cpus), job.env["SITE_WRAPPER"]) == (1, "ran")


def test_the_loss_of_our_file_is_reported_and_mended(pool):
    host = pool["node2"]
    host.run(f"rm {node.CONFIG}")

    assert f"{node.CONFIG} is gone" in host.run("corepin check", check=False).stderr
    pool.play(limit=host)
    assert host.run("corepin check").stdout == "CpuPinningReady = True\n"


@pytest.mark.test_all("rarer kinds of jobs, sites and modes")
def test_a_drain_evicts_no_job_from_a_slot_with_a_policy_of_its_own(pool):
    host = pool["node1"]
    variables = {"execute_node_oversubscription": 2, "execute_node_restart": "drain", "execute_node_restart_wait": 1}
    variables["execute_node_on_pin_failure"] = "refuse"
    node.site_startd(pool, host, OWN_POLICY)
    job = pool.probe(on=host)
    pool.play(limit=host, **variables)
    pool.wait(lambda: pool.slots(host)[0].get("Draining"), "the drain")

    assert "restarts when the running ones have ended" in pool.play(limit=host, **variables).output
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.finish(job)] == [(0, 1)]
    pool.wait(lambda: not host.infra.file(paths.RESTARTING).exists, "the restart")
