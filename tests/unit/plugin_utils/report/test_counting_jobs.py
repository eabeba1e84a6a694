"""The slot's ad, health and the report count unpinned jobs alike."""

from types import SimpleNamespace

from plugins.module_utils.cli import health
from plugins.module_utils.policy import Policy
from plugins.module_utils.service.claims import store
from plugins.module_utils.service.claims.registry import ClaimRegistry
from plugins.module_utils.service.publish import slot_attributes
from plugins.module_utils.service.support.status import NodeStatus
from tests import fleet


def test_a_job_that_is_left_alone_by_choice_is_not_unpinned():
    jobs = [fleet.job("1.0", reason_code=code) for code in ("exempt", "opted_out", "no_claim")]
    claims = SimpleNamespace(
        load=lambda: [store.from_fields({"starter": starter, **job}) for starter, job in enumerate(jobs)]
    )
    snapshot = NodeStatus.loads(fleet.status(*jobs)["stdout"])

    assert slot_attributes.counts(ClaimRegistry(claims, fleet.SMALL.topology, Policy(), "/"))["CpuUnpinnedJobs"] == 1
    assert " unpinned=1 " in health.summary(snapshot)
    assert fleet.node(answer=fleet.status(*jobs))["jobs"]["unpinned"] == 1
