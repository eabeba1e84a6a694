"""A real startd on policies that cannot be pasted into another. tests/htcondor/test_policies.py has many more."""

from lab import node
from lab.pool import HELD, IDLE

BEFORE = """
WANT_HOLD = $(UNSET)
WANT_HOLD_REASON = $(UNSET)
MAXJOBRETIREMENTTIME = $(UNSET)
PREEMPT_VANILLA = $(UNSET)
START = True // all
"""
AFTER = r"""
POLLING_INTERVAL = 1
SLOT_TYPE_0_START = $(START)
SLOT_TYPE_0_PREEMPT = $(UNSET)
STARTD.START = TARGET.Unwelcome =!= true // nearly all
STARTD.WANT_HOLD_SUBCODE =
PREEMPT @=end
  // Only once it has started.
  TARGET.Doomed =?= true && Activity == "Busy" && time() > JobStart + 1 // and not at once
@end
WANT_HOLD = \
  TARGET.Doomed // or undefined
WANT_HOLD_REASON = "doomed, see http://example.org/"
"""


def test_a_startd_keeps_its_job_and_the_sites_meaning_before_and_after_our_run(pool):
    host = pool["node1"]
    pool.play("remove", limit=host)
    node.site_startd(pool, host, BEFORE)
    job, started = pool.probe(on=host), pool.slots(host)[0]["DaemonStartTime"]
    pool.play(limit=host, defrag_machines_per_hour=1)  # which builds on START too
    pool.finish(pool.probe(on=host))

    host.write(node.LOCAL, AFTER)
    host.run("condor_reconfig")
    pool.wait(lambda: "Unwelcome" in pool.slots(host)[0]["Start"], "the new policy")
    (unwelcome,) = pool.submit_probes(on=host, **{"+Unwelcome": True})
    (doomed,) = pool.submit_probes(on=host, user="bob", **{"+Doomed": True})

    assert "doomed, see http://example.org/" in pool.reaches(doomed, HELD)["HoldReason"]
    assert [pool.queue(unwelcome)[unwelcome][name] for name in ("JobStatus", "NumJobStarts")] == [IDLE, 0]
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.finish(job)] == [(0, 1)]
    assert pool.slots(host)[0]["DaemonStartTime"] == started
