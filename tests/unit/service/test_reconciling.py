"""The service mends what differs between its claims and the kernel, whatever has failed."""

import json
from collections import Counter
from dataclasses import replace

import pytest

from plugins.module_utils.service import reconciliation
from plugins.module_utils.service.claims.claim import Figures
from plugins.module_utils.service_client import Refusal
from tests.simulated_kernel import USER
from tests.simulated_node import MACHINE

ALL = MACHINE.topology.online
NODE_0, NODE_1 = frozenset(range(8)), frozenset(range(8, 16))
POLICIES = [
    {},
    {"make_room": True},
    {"make_room": True, "oversubscription": 2, "cpu_quota": True, "memory_binding": "bind"},
    {"make_room": True, "lend_cpus": "anywhere"},
    {"adopt": True, "slot_cpus": {"1": sorted(NODE_0), "2": sorted(NODE_1)}},
    {"fill": "balance", "make_room": True, "lend_cpus": "local"},
]


def take_a_step(node):
    chance, kernel = node.chance, node.kernel
    job = chance.choice([*kernel.jobs.values(), None])
    step = chance.choice(["start"] * 5 + ["end"] * 3 + ["poll"] * 2 + ["reuse", "wipe", "clear", "kill", "hotplug"])
    size = chance.choice([1, 1, 1, 2, 2, 4, 8])
    if step == "start" and len(kernel.jobs) < 12:
        job = node.start(size, own_cgroup=chance.random() < 0.7, slot=chance.choice(["slot1", "slot2"]))
        node.keep_busy(job, *[1] * chance.choice([0, 1, 4]))
    elif step == "poll":
        node.poll()
    elif step == "kill":
        node.restart()
    elif step == "hotplug":
        node.set_online(ALL - {chance.randrange(1, 32)})
    elif job and step == "wipe":
        for pid in job.pids:
            kernel.tasks[pid].mask = None
    elif job and step == "clear" and job.cgroup:
        kernel.cgroups[job.cgroup].clear()
    elif job and step in ("end", "reuse"):
        kernel.end(job)
        if step == "reuse":
            chance.choice([kernel.start_stranger, lambda pid: node.start(size, starter=pid)])(job.starter)


def is_ours(claim):
    return claim.cpus and (claim.origin, claim.confinement.method) != ("found", "mask")


def lasting(claims):
    """Without what is saved only now and then."""
    return sorted((replace(claim, figures=Figures(claim.figures.moves)) for claim in claims), key=str)


def assert_agreement(node):
    kernel, allocator = node.kernel, node.registry.allocator
    assert {(pid, claim.identity.started) for pid, claim in node.claims.items()} == {
        (pid, kernel.tasks[pid].started) for pid in kernel.jobs
    }
    for pid, claim in node.claims.items():
        given = kernel.online & node.registry.cpus_with_loan(claim) if claim.cpus else kernel.online
        assert node.cpus(kernel.jobs[pid]) == given
        assert len(claim.cpus) <= claim.identity.count, "a loan never becomes a claim"
        assert allocator.cpus_of(allocator.held(pid)) == kernel.online.intersection(claim.cpus)
        for own in (
            kernel.cgroups[directory.removeprefix("/sys/fs/cgroup")] for directory in claim.confinement.cgroups
        ):
            assert claim.confinement.method == "cpuset"
            assert not claim.confinement.quota_us or own["cpu.max"] == f"{claim.confinement.quota_us} 100000"
    assert +Counter(allocator.load) == Counter(share for pid in kernel.jobs for share in allocator.held(pid))
    assert all(task.mask is None for task in kernel.tasks.values() if task.name != "job"), "no stranger is pinned"
    assert lasting(node.registry.files.load()) == lasting(node.claims.values())


@pytest.mark.parametrize("seed", range(40))
def test_after_any_faults_and_deaths_claims_and_kernel_agree_within_two_polls(simulate, seed):
    node = simulate(seed=seed, **POLICIES[seed % len(POLICIES)])
    for _ in range(15):
        node.kernel.fault_rate = node.chance.choice([0, 0.003, 0.02, 0.2])
        node.kernel.death_rate = node.chance.choice([0, 0.001, 0.01])
        for _ in range(10):
            service, pinned = (
                node.service,
                {(pid, claim.identity.started) for pid, claim in node.claims.items() if is_ours(claim)},
            )
            take_a_step(node)
            running = {(pid, node.kernel.tasks[pid].started) for pid in node.kernel.jobs}
            if node.service is service:
                assert pinned & running <= {(pid, claim.identity.started) for pid, claim in node.claims.items()}
        node.kernel.fault_rate = node.kernel.death_rate = 0
        node.poll(2)

        assert_agreement(node)


def test_while_every_call_fails_no_claim_is_dropped(simulate):
    node = simulate()
    jobs = [node.start(4), node.start(4, own_cgroup=False)]
    before = {job.starter: node.cpus(job) for job in jobs}
    node.kernel.fault_rate = 1
    node.poll()
    assert node.claims.keys() == before.keys()

    node.restart()
    node.poll()
    node.kernel.fault_rate = 0
    node.poll()
    assert {pid: (claim.origin, set(claim.cpus)) for pid, claim in node.claims.items()} == {
        pid: ("wrapper", cpus) for pid, cpus in before.items()
    }


def test_a_claim_is_freed_when_another_starter_has_its_pid(simulate):
    node = simulate()
    job = node.start(16)
    node.kernel.end(job)
    other = node.kernel.start(1, starter=job.starter)  # with the same slot, and so the same cgroup
    node.poll()

    assert (node.registry.allocator.free_shares, node.cpus(other)) == (16, ALL)


@pytest.mark.parametrize("first_process_has_ended", [False, True])
def test_masks_that_the_kernel_wipes_are_set_again(simulate, first_process_has_ended):
    node = simulate()
    job = node.start(2, own_cgroup=False)
    before = node.cpus(job)
    if first_process_has_ended:
        del node.kernel.tasks[job.pids.pop(0)]
        node.kernel.tasks[job.pids[0]].parent = job.starter
    for pid in job.pids:
        node.kernel.tasks[pid].mask = None
    node.poll()

    assert node.cpus(job) == before


def test_a_mask_stands_in_for_a_cpuset_until_that_can_be_written(simulate):
    node = simulate()
    node.kernel.refuses = lambda path: path.endswith("cpuset.cpus")
    job = node.start(2)
    claim = node.claims[job.starter]
    assert (len(node.cpus(job)), claim.confinement.method, "cannot be written" in claim.confinement.reason) == (
        2,
        "mask",
        True,
    )

    node.kernel.refuses = lambda path: False
    node.poll()
    assert (claim.confinement.method, claim.confinement.reason, node.kernel.cgroups[job.cgroup]["cpuset.cpus"]) == (
        "cpuset",
        "",
        "0-1",
    )


def test_a_move_that_cannot_be_written_is_not_booked(simulate):
    node = simulate(make_room=True)
    small = {min(node.cpus(job)): job for job in [node.start() for _ in range(16)]}
    for cpu in range(0, 16, 2):
        node.kernel.end(small.pop(cpu))
    node.kernel.refuses = lambda path: any(f"{small[cpu].cgroup}/" in path for cpu in (1, 15))
    jobs = [*small.values(), node.start(8)]

    assert (node.cpus(small[1]), node.cpus(small[15])) == ({1}, {15})
    assert [set(node.claims[job.starter].cpus) for job in jobs] == list(map(node.cpus, jobs))
    assert sorted(cpu for job in jobs for cpu in node.cpus(job)) == sorted(ALL)


@pytest.mark.parametrize("own_cgroup", [True, False], ids=["cpusets", "masks"])
@pytest.mark.parametrize("newcomer", ["", 'CpuPlacement = "fixed"\n'], ids=["movable", "fixed"])
def test_an_overlap_ends_as_soon_as_there_is_room(simulate, own_cgroup, newcomer):
    node = simulate()
    jobs = [node.start(own_cgroup=own_cgroup) for _ in range(16)]
    late = node.start(own_cgroup=own_cgroup, ad=newcomer)
    first_cpus = node.cpus(late)
    node.kernel.end(jobs.pop())
    node.poll()

    assert sorted(cpu for job in [*jobs, late] for cpu in node.cpus(job)) == sorted(ALL)
    assert (node.cpus(late) == first_cpus) == bool(newcomer)


def test_a_loan_does_not_make_a_job_movable_that_is_to_stay_put(simulate):
    node = simulate(lend_cpus="local")
    ranks = [node.start(ad="JobUniverse = 11\n")]
    node.keep_busy(ranks[0], 1, 1)
    node.poll(3)
    assert len(node.cpus(ranks[0])) == 2
    ranks += [node.start(ad="JobUniverse = 11\n") for _ in range(16)]
    assert node.claims[ranks[-1].starter].cpus == node.claims[ranks[0].starter].cpus

    node.kernel.end(ranks.pop(5))
    node.poll()

    assert node.registry.counters.moves == 0


def test_a_fixed_job_that_has_lost_its_cpu_leaves_the_overloaded_one_that_it_got_instead(simulate):
    node = simulate()
    victim, *others = [node.start(ad='CpuPlacement = "fixed"\n') for _ in range(16)]
    node.set_online(ALL - node.cpus(victim))
    node.poll()
    leaving = next(job for job in others if node.cpus(job) != node.cpus(victim))
    freed = node.cpus(leaving)

    node.kernel.end(leaving)
    node.poll()

    assert node.cpus(victim) == freed


def test_an_overlap_does_not_end_outside_the_slot(simulate):
    node = simulate(slot_cpus={"1": sorted(NODE_0), "2": sorted(NODE_1)})
    jobs = [node.start() for _ in range(9)]
    node.poll()

    assert frozenset().union(*map(node.cpus, jobs)) == NODE_0


@pytest.mark.parametrize("own_cgroup", [True, False], ids=["cpusets", "masks"])
def test_an_offline_cpu_is_replaced_inside_the_slot_once_that_has_room(simulate, own_cgroup):
    node = simulate(slot_cpus={"1": sorted(NODE_0), "2": sorted(NODE_1)})
    victim, other = (node.start(4, slot="slot2", own_cgroup=own_cgroup) for _ in range(2))
    node.set_online(ALL - {max(node.cpus(victim))})
    node.poll()
    assert (len(node.cpus(victim)), node.cpus(victim) <= NODE_1) == (3, True)

    node.kernel.end(other)
    node.poll()
    assert (len(node.cpus(victim)), node.cpus(victim) <= NODE_1) == (4, True)


def test_jobs_get_cpusets_where_each_daemon_has_a_slice_of_its_own(simulate):
    """CGROUP_ALL_DAEMONS, since HTCondor 24.8."""
    daemons = "STARTD_for__etc_condor_condor_config.slice/STARTER_slot1_1@node.slice/STARTER_slot1_1@node.scope"
    node = simulate(cgroups={"daemons": daemons})
    job = node.start(2)

    assert (node.claims[job.starter].confinement.method, len(node.cpus(job))) == ("cpuset", 2)


@pytest.mark.parametrize("damage", [None, "", "{", "[]", '{"format": 2}', '{"format": 1, "excluded_cpus": null}'])
def test_without_a_policy_jobs_are_told_at_once_and_saved_claims_wait(simulate, damage):
    node = simulate()
    first, policy = node.start(8), node.policy_file.read_text()
    node.policy_file.unlink() if damage is None else node.policy_file.write_text(damage)
    node.restart()
    node.poll()
    with pytest.raises(Refusal, match=r"cannot pin jobs: .*policy.json"):
        node.ask("check", 1, 0)
    assert node.cpus(node.start()) == ALL

    node.policy_file.write_text(policy)
    assert node.cpus(node.start(8)) == ALL - node.cpus(first)


def test_a_mask_that_a_job_chose_itself_is_booked_but_never_enforced(simulate):
    node = simulate()
    job = node.kernel.start(1, own_cgroup=False, mask=frozenset([3]))
    node.poll()
    assert node.claims[job.starter].cpus == [3]

    node.kernel.tasks[job.pids[0]].mask = None
    node.poll(2)
    assert (node.cpus(job), node.claims[job.starter].cpus) == (ALL, [])


def test_a_job_that_chose_its_mask_is_not_moved_to_end_an_overlap(simulate):
    node = simulate()
    node.start(ad='CpuPlacement = "fixed"\n')
    job = node.kernel.start(1, own_cgroup=False, mask=frozenset([0]))
    node.poll(2)

    assert node.cpus(job) == {0}


def test_a_poll_that_fails_shows_in_the_status_until_one_succeeds(simulate, monkeypatch):
    node = simulate()
    with monkeypatch.context() as broken:
        broken.setattr(reconciliation, "reconcile", lambda *_: 1 / 0)
        node.poll()
    assert json.loads(node.ask("status", 1)[0])["error"] == "ZeroDivisionError: division by zero"

    node.poll()
    assert json.loads(node.ask("status", 1)[0])["error"] == ""


def test_a_users_status_changes_nothing(simulate):
    node = simulate()
    node.kernel.end(node.start())

    assert [len(json.loads(node.ask("status", 1, uid)[0])["jobs"]) for uid in (USER, USER, 0)] == [1, 1, 0]
