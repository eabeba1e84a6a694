"""`use template : Sockets` in matchmaking. What the job then gets from the kernel is shown in the guest."""

import pytest

from lab import node, probe
from lab.pool import IDLE


def submit(pool, arguments, on=None, **commands):
    return pool.submit(probe.using(f"Sockets({arguments})", environment="THREADS=$(Threads)", **commands), on=on)


@pytest.mark.parametrize(
    ("arguments", "host", "threads", "slot_cpus"),
    [("2, 1, 96", "big", 24, 48), ("2,1,96", "small", 16, 32), (" 4 , 30 , 40 ", None, 40, 80)],
)
def test_the_request_follows_the_machine(pool, arguments, host, threads, slot_cpus):
    (job,) = pool.started(submit(pool, arguments, on=host, requirements="TARGET.Memory > 0"))
    (ad,) = pool.finish(job)

    assert (job.env["THREADS"], ad["CpusProvisioned"]) == (str(threads), slot_cpus)
    assert job.host.name == (host or "big")


def test_machines_that_are_too_small_or_lack_our_attributes_do_not_match(pool):
    with node.site_file(pool["big"], "zzz-forget", "STARTD_ATTRS =\n"):
        pool["big"].run("condor_reconfig")
        pool.wait(lambda: "CpuSockets" not in pool.slots("big")[0], "an ad without our attributes")
        (waiting,) = submit(pool, "2, 17, 96")
        pool.finish(pool.probe(on="big"), pool.probe(on="small"))  # the negotiator has been round
        assert pool.queue(waiting)[waiting]["JobStatus"] == IDLE
    pool["big"].run("condor_reconfig")

    assert pool.started([waiting])[0].host.name == "big"


def test_a_claim_is_reused_only_at_the_same_size(pool):
    with node.site_file(pool["small"], "50-reuse", "CLAIM_WORKLIFE = 600\n"):
        pool["small"].run("condor_reconfig")
        (first,) = pool.started(submit(pool, "2, 1, 16", on="small"))
        same, smaller = submit(pool, "2, 1, 96", on="small"), submit(pool, "1, 1, 96", on="small")
        ads = pool.finish(first) + pool.finish(*pool.started(same)) + pool.finish(*pool.started(smaller))
    pool["small"].run("condor_reconfig")

    assert [ad["CpusProvisioned"] for ad in ads] == [32, 32, 16]
    assert ads[0]["LastPublicClaimId"] == ads[1]["LastPublicClaimId"]


def test_a_job_that_needs_no_thread_count_gets_no_warning(lab_pool):
    text = probe.using("Sockets(2, 1, 8)")

    assert not lab_pool.access_point.run("condor_submit -dry-run /dev/null -", user="alice", stdin=text).stderr


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("Sockets(two, 1, 8)", "S, the most sockets, is 'two'"),
        ("Sockets(2, 0, 8)", "MIN, the fewest threads, is '0'"),
        ("Sockets(2, 1, 8.5)", "MAX, the most threads, is '8.5'"),
        ("Sockets(2,,8)", "takes three arguments"),
        ("Sockets(2, 96, 8)", "MIN (96) is more than MAX (8)"),
        ("Sockets(2, 96)", "takes three arguments"),
        ("Sockets", "takes three arguments"),
        ("WholeMachine(2)", "takes no arguments"),
    ],
)
def test_a_mistaken_argument_fails_at_submit_time(lab_pool, template, message):
    text = f"use template : {template}\nexecutable = /bin/true\nqueue\n"
    result = lab_pool.access_point.run("condor_submit", user="alice", stdin=text, check=False)

    assert result.rc
    assert message in result.stderr
