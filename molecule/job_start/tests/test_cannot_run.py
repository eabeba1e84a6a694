"""A job whose program cannot be run is held as on a stock node, at its second start."""

import re

import pytest

from lab import node
from lab.pool import COMPLETED, HELD, SLOT_IN_USE
from plugins.module_utils import paths

SCRIPTS = {"text": "echo\n", "interpreter": "#!/no/python\n", "crlf": "#!/bin/sh\r\necho\r\n"}
STATIC_SLOTS = "SLOT_TYPE_1 = cpus=1\nNUM_SLOTS_TYPE_1 = $(NUM_CPUS)\n"
REUSED_CLAIMS = "CLAIM_WORKLIFE = 1200\n"
# It fails unless it has one CPU from its first moment.
GOOD = '#!/bin/sh\n[ "$COREPIN_CPUS" ] && grep -qx "Cpus_allowed_list:.$COREPIN_CPUS" /proc/self/status\n'
# With this as its PreCmd, a job's program is missing at the first start only.
MEND = "#!/bin/sh\ncd /srv/probes; ln -s /usr/local/bin/probe next 2> /dev/null || mv next program\n"
CLUSTER = (
    """
executable = /opt/programs/$(name)
transfer_executable = false
should_transfer_files = yes
when_to_transfer_output = ON_EXIT_OR_EVICT
"""
    + f"queue name in ({' '.join(['good', 'absent'] * 50)})\n"
)


def program(name, **commands):
    return {"executable": f"/opt/programs/{name}", "transfer_executable": False, **commands}


def hold_of(ad):
    return ad["HoldReasonCode"], ad["HoldReasonSubCode"], re.sub(r"slot\S+@node\d", "SLOT", ad["HoldReason"])


def wait_until_free(pool):
    """Far sooner than the ten minutes for which a slot can wait for an evicted job."""
    pool.wait(lambda: not pool.manager.run(f"condor_status -constraint '{SLOT_IN_USE}'").stdout, "the slots to be free")


@pytest.mark.parametrize("site", ["", STATIC_SLOTS + REUSED_CLAIMS], ids=["fresh claims", "static slots"])
def test_it_is_held_with_stocks_code_subcode_and_reason_and_its_slot_is_free(pool, site):
    ours, stock = pool.nodes
    stock.run(f"rm {node.CONFIG}")
    for host in pool.nodes:
        host.write(f"{node.CONFIG_DIR}/50-site", site)
        for name, text in SCRIPTS.items():
            host.write(f"/opt/programs/{name}", text, mode="755")
    pool.restart_startd()
    jobs = [program(name, arguments="a b", when_to_transfer_output="ON_EXIT_OR_EVICT") for name in ("absent", *SCRIPTS)]
    ids = [[id for job in jobs for id in pool.submit(job, on=host)] for host in (ours, stock)]
    held, as_on_stock = ([pool.reaches(id, HELD) for id in each] for each in ids)
    wait_until_free(pool)

    assert list(map(hold_of, held)) == list(map(hold_of, as_on_stock))
    assert [hold_of(ad)[:2] for ad in held] == [(6, 2), (6, 8), (6, 2), (6, 2)]
    assert [ad["NumJobStarts"] for ad in (*held, *as_on_stock)] == [2] * 4 + [1] * 4

    ours.write("/opt/programs/absent", GOOD, mode="755")
    pool.access_point.run(f"condor_release {ids[0][0]}")
    assert pool.finished(ids[0][:1])[0]["ExitCode"] == 0
    pool.wait(lambda: "SECOND_START" not in ours.read(paths.READY), "starters to stop looking for second starts")


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_fifty_such_jobs_among_fifty_good_ones_harm_none_of_those(pool):
    pool.access_point.write(f"{node.CONFIG_DIR}/50-site", "MAX_SHADOW_EXCEPTIONS = 2\n")  # the default since 24.0
    for host in pool.hosts.values():
        host.write(f"{node.CONFIG_DIR}/51-claims", REUSED_CLAIMS)
        host.write("/opt/programs/good", GOOD, mode="755")
        host.run("condor_reconfig")
    ids = pool.submit(CLUSTER)
    waiting = f"condor_q -allusers -constraint 'JobStatus != {HELD} && JobStatus != {COMPLETED}' -af ProcId"
    for most in range(80, -1, -20):
        pool.wait(
            lambda most=most: len(pool.access_point.run(waiting).stdout.split()) <= most, f"{most} jobs to be left"
        )
    good, broken = pool.finished(ids[::2]), pool.queue(*ids[1::2]).values()

    assert {(ad["ExitCode"], ad["NumJobStarts"], ad["ChirpPinStatus"]) for ad in good} == {(0, 1, "mask")}
    assert [ad["HoldReasonCode"] for ad in broken] == [6] * 50
    assert max(ad["NumJobStarts"] for ad in broken) <= 3  # once on each node, and then without the wrapper


def test_a_job_whose_program_runs_at_its_second_start_is_pinned_all_the_same(pool):
    host = pool["node1"]
    host.write(
        "/opt/mend",
        MEND,
        mode="755",
    )
    host.write(f"{node.CONFIG_DIR}/42-pre-command", "STARTER_ALLOW_JOB_PRE_AND_POST_CMD = true\n")
    host.run("rm -f /srv/probes/next /srv/probes/program")
    job = pool.probe(on=host, executable="/srv/probes/program", **{"+PreCmd": '"/opt/mend"'})
    pool.wait(lambda: len(job.cpus_now()) == 1, "the job to be adopted")

    assert node.listed(job)["origin"] == "adopted"
    assert [(ad["NumJobStarts"], ad["ChirpPinStatus"]) for ad in pool.finish(job)] == [(2, "mask")]
