"""Jobs with a known truth run under the real service on a simulated kernel, and then follow their advice."""

import random
from dataclasses import dataclass
from math import ceil

import pytest

from plugins.module_utils.analysis.history import request, run
from plugins.module_utils.analysis.history.request import Cause
from plugins.module_utils.service.publish import history
from tests.histories import EPOCH, lowered
from tests.simulated_node import SimulatedNode

LOOK = 5  # seconds
NODE_CPUS = 16
OMP = "as many threads as OMP_NUM_THREADS says"


@dataclass
class Plan:
    """A job, and what happens to it in each of its runs."""

    phases: list  # of busy threads, and the seconds that the phase takes if each thread has a CPU
    request: int
    oversubscription: int
    ranks: int
    extra_slot_cpus: int  # of a claim that it reuses in its first run
    suspension: int  # seconds, before its last phase
    eviction: str  # "" or where it runs again: on a "pinned" or a "stock" node
    release: str  # of the service
    lending: str = "none"  # A job that may borrow finds the slot's size in OMP_NUM_THREADS, and not its real CPUs.

    @classmethod
    def drawn(cls, seed):
        pick = random.Random(seed).choice
        phases = [(pick([0, 1, 1, 2, 3, 4, 8, 20]), pick([10, 40, 90, 200])) for _ in range(pick([1, 2, 3]))]
        sizes = pick([1, 2, 4, 8, 12]), pick([1, 1, 2]), pick([1, 1, 1, 3]), pick([0, 0, 0, 3])
        events = pick([0, 0, 300]), pick(["", "", "", "", "pinned", "stock"]), pick(["new", "new", "new", "0.3.0"])
        return cls(phases, *sizes, *events)

    def phases_in(self, slot_cpus):
        """A phase that sizes itself shares its work out among its threads."""
        return [
            (slot_cpus, seconds / slot_cpus) if threads == OMP else (threads, seconds)
            for threads, seconds in self.phases
        ]

    def seconds_on_a_full_node(self, slot_cpus):
        cpus = slot_cpus / self.oversubscription
        return sum(seconds * max(threads / cpus, 1) for threads, seconds in self.phases_in(slot_cpus))


@dataclass
class Truth:
    seconds: float = 0
    used: float = 0  # CPU seconds
    wanted: float = 0
    wanted_when_told: float = 0  # CPUs


def execute(plan, asked, slot_cpus, directory, monkeypatch):
    """Returns the ad that HTCondor would keep of a run, and the truth about that run."""

    def send(_, registry, claim):
        if "ChirpCpusWanted" in claim.figures.for_history:
            truth.wanted_when_told = truth.wanted / (truth.seconds or 1)
        told.update(claim.figures.for_history)
        claim.figures.for_history = {}

    def pass_time(seconds, threads, speed, is_suspended=False):
        node.keep_busy(job, *[1] * threads)
        node.kernel.cgroups[job.cgroup]["cgroup.events"] = f"frozen {is_suspended:d}"
        for _ in range(ceil(seconds / speed / LOOK)):
            if not is_suspended:
                truth.seconds += LOOK
                truth.used += LOOK * threads * speed
                truth.wanted += LOOK * threads
            node.poll()

    told, truth = {}, Truth()
    monkeypatch.setattr(history.Deliveries, "send", send)
    directory.mkdir(parents=True)
    node = SimulatedNode(directory, monkeypatch, oversubscription=plan.oversubscription, lend_cpus=plan.lending)
    job, began = node.start(slot_cpus, ad=f"JobCurrentStartDate = {EPOCH}\n"), node.kernel.now
    for number, (threads, seconds) in enumerate(plan.phases_in(slot_cpus), 1):
        if number == len(plan.phases):
            pass_time(plan.suspension, 0, 1, is_suspended=True)
        pass_time(seconds, threads, min(len(node.cpus(job)) / (threads or 1), 1))

    if plan.eviction == "stock":  # All that the ad has from the service is of an earlier run.
        told |= {"ChirpRunStart": EPOCH - 9999, "ChirpCpusWanted": 9, "ChirpPeakThreads": 1, "ChirpCpusUsed": 9}
    if plan.release == "0.3.0":
        kept = ("ChirpPinStatus", "ChirpPinnedCpus", "ChirpPeakThreads")
        wanted = truth.wanted_when_told * truth.seconds / (truth.seconds + plan.suspension)
        told = {name: told[name] for name in kept} | {"ChirpCpusWanted": wanted}
    # Where the service has not measured a suspension, HTCondor's own counter is all that can tell of it.
    is_counted = plan.release == "0.3.0" or plan.eviction == "stock"
    ad = {
        **{"JobStatus": 4, "ExitCode": 0, "RequestCpus": asked, "CpusProvisioned": slot_cpus, "MaxHosts": plan.ranks},
        **{"JobCurrentStartDate": EPOCH, "CompletionDate": EPOCH + round(node.kernel.now - began)},
        **{"NumJobStarts": 2 if plan.eviction else 1, "RemoteUserCpu": truth.used * plan.ranks},
        "CumulativeSuspensionTime": plan.suspension if is_counted else 0,
    }
    return next(lowered([ad | told])), truth


def check(plan, directory, monkeypatch):
    """Follows the advice until it rests, and returns its causes."""
    causes = []
    asked, slot_cpus = plan.request, plan.request + plan.extra_slot_cpus
    for step in range(4):
        ad, truth = execute(plan, asked, slot_cpus, directory / str(step), monkeypatch)
        job = run.of(ad)
        advice = request.advise(job)
        causes.append(advice.cause)

        if job.used is not None:
            assert (job.seconds, job.used) == pytest.approx((truth.seconds, truth.used / truth.seconds), abs=0.02), plan
        if job.mean:
            assert job.mean.wanted == pytest.approx(max(truth.wanted_when_told, job.mean.used), rel=0.1, abs=0.02), plan
        if job.busiest:
            assert job.busiest.wanted <= 1.1 * max(threads for threads, _ in plan.phases_in(slot_cpus)), plan
        if advice.request in (None, asked):
            return causes
        assert advice.request <= (job.max_request or request.MAX_GROWTH * asked), plan
        assert job.max_request in (None, NODE_CPUS * plan.oversubscription)
        assert plan.seconds_on_a_full_node(advice.request) <= 1.1 * plan.seconds_on_a_full_node(asked), plan
        if advice.request > NODE_CPUS * plan.oversubscription:  # Only an ad that lacks the node's size can get this.
            return causes
        asked = slot_cpus = advice.request
    raise AssertionError(f"The advice for {plan} does not rest: {causes}")


@pytest.mark.parametrize(
    "seeds", [range(15), pytest.param(range(15, 200), marks=pytest.mark.test_all("statistical trials"))], ids=str
)
def test_figures_are_true_or_absent_and_advice_does_no_harm_and_comes_to_rest(seeds, tmp_path, monkeypatch):
    causes = {cause for seed in seeds for cause in check(Plan.drawn(seed), tmp_path / str(seed), monkeypatch)}

    assert {Cause.MORE, Cause.FEWER, Cause.FITS} <= causes


@pytest.mark.parametrize("oversubscription", [2, 4])
@pytest.mark.parametrize("asked", [1, 2, 4, 8])
def test_a_job_that_sizes_itself_is_not_told_to_grow_again_and_again(asked, oversubscription, tmp_path, monkeypatch):
    plan = Plan([(1, 20), (OMP, 600)], asked, oversubscription, 1, 0, 0, "", "new", lending="local")

    assert check(plan, tmp_path, monkeypatch).count(Cause.MORE) <= 1
