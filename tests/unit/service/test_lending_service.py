"""The service measures demand, and lends through cpusets. The kernel is simulated."""

import errno
from itertools import groupby, islice

import pytest

from plugins.module_utils.cli import status
from plugins.module_utils.service.claims import rights
from plugins.module_utils.service.measure import demand, meters
from plugins.module_utils.service.publish import snapshot

NODE_0 = frozenset(range(8))
TO_BORROW = demand.RISE_POLLS
TO_GIVE_BACK = demand.FALL_POLLS


@pytest.fixture
def node(simulate):
    return simulate(lend_cpus="local", thread_variables=["OMP_NUM_THREADS"])


def borrower(node, polls=TO_BORROW, **options):
    job = node.start(**options)
    node.keep_busy(job, 1, 1, 1)
    node.poll(polls)
    return job


def test_a_busy_job_spreads_over_its_node_and_shrinks_when_it_calms_down(node):
    job = borrower(node)
    assert (len(node.cpus(job)), node.cpus(job) <= NODE_0, node.claims[job.starter].cpus) == (3, True, [0])
    assert "borrows CPUs 2,4" in list(status.describe(snapshot.of(node.registry)))[-1]

    node.keep_busy(job, 1)
    node.poll(TO_GIVE_BACK)
    assert node.cpus(job) == {0}


def test_a_job_borrows_although_a_mask_once_stood_in_for_its_cpuset(node):
    node.kernel.refuses = lambda path: path.endswith("cpuset.cpus")
    job = borrower(node, polls=1)
    node.kernel.refuses = lambda path: False
    node.poll(TO_BORROW)

    assert len(node.cpus(job)) == 3


def test_nothing_is_lent_unless_the_admin_asks(simulate):
    node = simulate()

    assert node.cpus(borrower(node)) == {0}


def test_an_owner_that_wakes_has_its_cpus_to_itself_within_two_polls(node):
    owner, job = node.start(7), borrower(node)
    assert len(node.cpus(job) & node.cpus(owner)) == 2

    node.kernel.run(4)
    node.keep_busy(owner, *[1] * 7)
    node.poll(1, seconds=1)
    node.poll()
    assert len(node.cpus(job)) == 1


def test_a_new_job_has_its_cpus_to_itself_from_the_start(node):
    job = borrower(node)
    node.start(8)
    new = node.start(7)

    assert node.cpus(job) == NODE_0 - node.cpus(new) == {0}


@pytest.mark.parametrize("steps_before", range(1, 9))
def test_a_job_that_starts_in_the_middle_of_a_poll_has_them_to_itself_too(node, steps_before):
    job = borrower(node, polls=TO_BORROW - 1)
    node.start(8, own_cgroup=False)
    node.kernel.run(5)
    steps = node.service.tick()
    list(islice(steps, steps_before))
    new = node.start(7)
    list(steps)

    assert node.cpus(job).isdisjoint(node.cpus(new))


def test_a_loan_ends_although_another_job_cannot_be_looked_at(node, monkeypatch):
    def failing(registry, claim, real=rights.reachable_cpus):
        if claim.starter == troubled.starter:
            raise OSError(errno.EIO, "Input/output error")
        return real(registry, claim)

    job, troubled = borrower(node), borrower(node)
    assert len(node.cpus(job)) == 3
    monkeypatch.setattr(rights, "reachable_cpus", failing)
    node.keep_busy(job, 1)
    node.poll(TO_GIVE_BACK)

    assert len(node.cpus(job)) == 1


def test_a_loan_does_not_outlive_the_service(node):
    job = borrower(node)
    node.restart()
    node.poll()

    assert len(node.cpus(job)) == len(node.claims[job.starter].cpus) == 1


def test_a_loan_ends_when_lending_is_switched_off(node):
    job = borrower(node)
    node.policy_file.write_text(node.policy_file.read_text().replace('"lend_cpus": "local"', '"lend_cpus": "none"'))
    node.poll()

    assert node.cpus(job) == {0}


@pytest.mark.parametrize("ad", ['CpuPlacement = "fixed"\n', "CpuMaxSockets = 1\n"])
def test_a_job_that_relies_on_its_cpus_does_not_borrow(node, ad):
    assert len(node.cpus(borrower(node, ad=ad))) == 1


def test_a_job_whose_claim_cannot_be_saved_does_not_borrow(node):
    node.claims_dir.write_text("a file in the directory's place")

    assert node.cpus(borrower(node)) == {0}


def test_a_fixed_job_does_not_lend(node):
    node.start(7, ad='CpuPlacement = "fixed"\n')

    assert len(node.cpus(borrower(node))) == 1


def test_a_loan_stays_inside_the_slot(simulate):
    node = simulate(lend_cpus="anywhere", slot_cpus={"1": [0, 9]})

    assert node.cpus(borrower(node)) == {0, 9}


def test_a_borrower_can_still_be_moved_to_make_room(simulate):
    node = simulate(lend_cpus="local", make_room=True)
    filler = node.start(7)
    node.start(ad='CpuPlacement = "fixed"\n')
    job = borrower(node)
    node.kernel.end(filler)

    assert node.cpus(node.start(8)) == set(range(8, 16))
    assert len(node.cpus(job)) == 1


@pytest.mark.parametrize("seed", range(5))
def test_noisy_readings_do_not_make_loans_flap(simulate, seed):
    node = simulate(seed=seed, lend_cpus="local")
    jobs = [node.start() for _ in range(6)]
    for job, parts in zip(jobs, [(1, 1, 1), (1,), (1,), (0.3,), (0.05,), ()]):
        node.keep_busy(job, *parts)
    node.poll(10, noise=0.05)
    seen = [node.poll(noise=0.05) or list(map(node.cpus, jobs)) for _ in range(100)]

    assert len(list(groupby(seen))) <= 3
    assert len(seen[-1][0]) >= 3


def test_a_job_whose_waiting_ends_with_its_loan_keeps_that_ever_longer():
    wanted, has_loan = demand.SmoothedDemand(), [False]
    for _ in range(100):
        wanted.update(0.7 if has_loan[-1] else 1.5, own_cpus=1)
        has_loan.append(wanted.value > 1)

    assert [len(list(polls)) for lent, polls in groupby(has_loan) if lent][:4] == [3, 6, 12, 12]


def test_a_poll_reads_a_bounded_number_of_threads_and_gets_round_to_all(node, monkeypatch):
    def counted(*given, real=demand.Meter.read_threads):
        read.append(real(*given))
        return read[-1]

    monkeypatch.setattr(meters, "READS_PER_POLL", 10)
    monkeypatch.setattr(meters, "READS_PER_PUBLISH", 0)
    monkeypatch.setattr(demand.Meter, "read_threads", counted)
    jobs, read = [node.start() for _ in range(4)], []
    for job in jobs:
        node.keep_busy(job, 1, 1)
    node.poll(10)

    assert len(read) == 20
    assert [len(node.cpus(job)) for job in jobs] == [2] * 4


@pytest.mark.parametrize(
    ("lend_cpus", "ad", "is_lowered"),
    [("none", "", True), ("local", "", False), ("local", 'CpuPlacement = "fixed"\n', True)],
)
def test_thread_variables_stay_at_the_slots_size_where_a_job_may_borrow(simulate, lend_cpus, ad, is_lowered):
    node = simulate(oversubscription=4, lend_cpus=lend_cpus, thread_variables=["OMP_NUM_THREADS"])
    job = node.kernel.start(4, ad=ad)

    assert ("lower OMP_NUM_THREADS 4 1" in node.ask("claim", job.pids[0], 0)) == is_lowered
