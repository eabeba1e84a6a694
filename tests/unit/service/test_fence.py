"""No move or loan makes a job's later bind fail, and every loan ends. The kernel is simulated."""

import json
from collections import Counter

import pytest

from plugins.module_utils.service.claims import store
from plugins.module_utils.service.measure import demand
from tests.simulated_node import MACHINE

ALL = MACHINE.topology.online
NODE_0 = frozenset(range(8))
FIXED = 'CpuPlacement = "fixed"\n'
BOTH = pytest.mark.parametrize("own_cgroup", [True, False], ids=["cpusets", "masks"])


@pytest.fixture
def node(simulate):
    return simulate(lend_cpus="local")


def borrower(node, size=1, threads=3, **options):
    job = node.start(size, **options)
    node.keep_busy(job, *[1] * threads)
    node.poll(demand.RISE_POLLS)
    return job


def take_a_step(node, seen):
    chance, kernel = node.chance, node.kernel
    job, size = chance.choice([*kernel.jobs.values(), None]), chance.choice([1, 1, 1, 2, 2, 4, 8])
    step = chance.choice(["start"] * 4 + ["end", "poll", "work", "bind"] * 2 + ["restart", "hotplug"])
    if step == "start" and size + sum(int(job.machine_ad.split()[5]) for job in kernel.jobs.values()) < 16:
        job = node.start(size, own_cgroup=chance.random() < 0.7)
        seen[job.starter] = set()
    elif step == "poll":
        node.poll(2)
    elif step == "restart":
        node.restart()
    elif step == "hotplug":
        node.set_online(ALL - {chance.randrange(1, 32)})
    elif job and step == "end":
        kernel.end(job)
    elif job and step == "work":
        node.keep_busy(job, *[1] * chance.choice([0, 1, 3, 6]))
    elif job and step == "bind" and (once_had := sorted(seen[job.starter] & kernel.online)):
        assert kernel.bind(chance.choice(job.pids), [chance.choice(once_had)]), "the job would have died"
    for job in kernel.jobs.values():
        if len(cpus := frozenset().union(*map(kernel.cpus_of, job.pids))) < len(kernel.online):
            seen[job.starter] |= cpus


@pytest.mark.parametrize("seed", range(24))
def test_no_bind_to_a_cpu_that_a_job_once_had_is_refused_no_cpu_has_two_owners_and_every_loan_ends(simulate, seed):
    fill = ["pack", "balance"][seed % 2]
    node, seen = simulate(seed=seed, make_room=True, lend_cpus="anywhere", fill=fill), {}
    node.kernel.wipes_masks = seed % 3 == 0
    node.poll()
    for _ in range(4):
        for _ in range(30):
            take_a_step(node, seen)
        node.poll(2)
        owners = Counter(cpu for claim in node.claims.values() for cpu in node.kernel.online.intersection(claim.cpus))
        assert max(owners.values(), default=1) == 1
    for job in node.kernel.jobs.values():
        node.keep_busy(job)
    node.poll(demand.MAX_FALL_POLLS + 1)

    for pid, job in node.kernel.jobs.items():
        assert all(node.kernel.cpus_of(thread) <= set(node.claims[pid].cpus) for thread in job.pids)


def test_a_job_that_was_never_moved_or_lent_to_cannot_leave_its_cpus(node):
    job = node.start(2)
    node.poll(3)

    assert not node.kernel.bind(job.pids[0], ALL - node.cpus(job))


def test_a_loose_job_may_bind_to_any_cpu_and_is_steered_home(node):
    job = node.start(2, ad='CpuPlacement = "loose"\n')
    own = node.cpus(job)
    assert (len(own), node.kernel.bind(job.pids[1], [15])) == (2, True)
    node.poll()

    assert node.cpus(job) == own


def test_an_adopted_job_can_still_bind_to_the_cpus_that_it_saw(simulate):
    node = simulate(adopt=True)
    job = node.kernel.start(2)
    node.poll()

    assert (len(node.cpus(job)), node.kernel.bind(job.pids[0], [15])) == (2, True)


@BOTH
def test_a_thread_that_returns_to_a_cpu_that_was_lent_is_steered_home(node, own_cgroup):
    job = borrower(node, own_cgroup=own_cgroup)
    under_loan = node.cpus(job)
    node.keep_busy(job, 1)
    node.poll(demand.FALL_POLLS)
    assert (len(under_loan), node.cpus(job)) == (3, {0})

    assert node.kernel.bind(job.pids[1], under_loan - {0})
    node.poll()
    assert node.cpus(job) == {0}


@pytest.mark.parametrize("wipes", [False, True], ids=["since Linux 6.2", "before"])
def test_threads_that_a_job_has_bound_keep_their_masks_and_its_others_borrow(node, wipes):
    node.kernel.wipes_masks = wipes
    job = node.start(2)
    node.keep_busy(job, 1, 1, 1, 1)
    node.kernel.bind(job.pids[1], [1])
    node.kernel.bind(job.pids[2], [0, 1])  # as LLVM's OpenMP gives each thread the mask that it began with
    node.poll(demand.RISE_POLLS)
    assert [len(node.kernel.cpus_of(pid)) for pid in job.pids] == [4, 1, 4, 4]

    node.kernel.bind(job.pids[2], [0])
    node.keep_busy(job)
    node.poll(demand.FALL_POLLS)
    assert list(map(node.kernel.cpus_of, job.pids)) == [{0, 1}, {1}, {0}, {0, 1}]


def test_a_job_borrows_again_after_a_lent_cpu_went_offline(node):
    job = borrower(node)
    node.set_online(ALL - {max(node.cpus(job))})
    node.poll(2)

    assert len(node.cpus(job)) == 3


def test_an_owner_has_its_cpus_back_within_two_polls_while_large_jobs_change_their_load(node):
    owner, job = node.start(7), borrower(node)
    noisy = [node.start(ad=FIXED) for _ in range(8)]
    for poll in range(6):
        for each in noisy:
            node.keep_busy(each, *[0.004 * (poll % 2) + 0.001] * 70)
        if poll == 4:
            assert len(node.cpus(job) & node.cpus(owner)) == 2
            node.keep_busy(owner, *[1] * 7)
        node.poll()

    assert node.cpus(job).isdisjoint(node.cpus(owner))


def test_busy_threads_are_found_among_many_idle_ones(node):
    job = node.start()
    node.keep_busy(job, *[0] * 256)
    node.poll()
    node.keep_busy(job, *[0] * 256, 1, 1, 1, 1)
    node.poll(8)

    assert len(node.cpus(job)) == 4


def test_workers_that_live_for_moments_get_a_loan(node):
    job = node.start()
    for _ in range(3):
        node.keep_busy(job, 0, 1, 1, 1)
        node.kernel.run(5)
        while len(job.pids) > 1:
            del node.kernel.tasks[job.pids.pop()]
        node.keep_busy(job, 0, 1, 1, 1)
        node.poll(seconds=0.01)

    assert len(node.cpus(job)) == 3


@pytest.mark.parametrize("options", [{"machine_ad": 'AssignedGPUs = "GPU-1"\n'}, {}], ids=["a GPU", "numactl"])
def test_a_job_that_is_tied_to_its_numa_node_borrows_only_there(simulate, options):
    node = simulate(lend_cpus="anywhere")
    job = node.start(**options)
    node.kernel.tasks[job.pids[0]].memory_policy = "default" if options else "bind:0"
    node.keep_busy(job, *[1] * 12)
    node.poll(demand.RISE_POLLS)

    assert node.cpus(job) == NODE_0


def test_where_the_site_holds_jobs_for_their_usage_no_loan_goes_past_the_slots_size(simulate):
    node = simulate(lend_cpus="local", oversubscription=2, usage_is_policed=True)

    assert len(node.cpus(borrower(node, size=2, threads=6))) == 2


@pytest.mark.parametrize(("size", "ad", "spins"), [(1, "", "100"), (2, "", "1000"), (1, FIXED, None)])
def test_a_job_that_may_borrow_spins_only_briefly_in_gnu_openmp(node, size, ad, spins):
    reply = node.ask("claim", node.kernel.start(size, ad=ad).pids[0])

    assert next((line.split()[2] for line in reply if "GOMP_SPINCOUNT" in line), None) == spins


@BOTH
@pytest.mark.parametrize("lost", ["claims", "policy"])
def test_each_job_has_its_own_cpus_again_after_a_restart_without(node, own_cgroup, lost):
    owner = node.start(7, own_cgroup=own_cgroup)
    job = node.start(own_cgroup=own_cgroup)
    node.keep_busy(job, 1, 1, 1)
    node.poll(demand.RISE_POLLS)
    assert node.cpus(job) & node.cpus(owner)
    for file in node.claims_dir.glob("*") if lost == "claims" else [node.policy_file]:
        file.unlink()
    node.restart()
    node.poll()

    assert (node.cpus(job), node.cpus(owner)) == ({7}, NODE_0 - {7})


def test_a_claim_that_0_2_0_saved_with_a_loan_out_is_read_whole(node):
    job = node.kernel.start(1)
    node.ask("claim", job.pids[0])
    node.kernel.cgroups[job.cgroup]["cpuset.cpus"] = "0,2,4"
    saved = {
        **{"starter": job.starter, "started": node.kernel.tasks[job.starter].started, "pid": job.pids[0]},
        **{"slot": "slot1_1", "job": "7.0", "user": "alice", "origin": "wrapper", "method": "cpuset", "reason": ""},
        **{"count": 1, "count_source": "cpu.weight", "shares": [0], "cpus": [0], "memory_mb": 128, "memory_nodes": []},
        **{"cgroups": [f"/sys/fs/cgroup{job.cgroup}"], "max_sockets": 0, "movable": True, "moves": 1, "quota_us": 0},
        **{"memory_must_follow": False, "placement": "compact", "inherited": [], "masks_outdated": False},
        **{"reason_code": "", "in_docker": False, "container": "", "starter_mask": []},
    }
    (node.claims_dir / f"{job.starter}.json").write_text(json.dumps({"format": 1, **saved}) + "\n")
    node.restart()
    node.poll()

    assert saved.items() <= store.to_fields(node.claims[job.starter]).items()
    assert (node.cpus(job), node.kernel.bind(job.pids[0], [4])) == ({0}, True)


def test_a_fixed_job_that_lost_its_cpu_on_a_full_node_gets_a_free_one_later(simulate):
    node = simulate()
    jobs = [node.start(ad=FIXED) for _ in range(16)]
    node.set_online(ALL - node.cpus(jobs[1]))
    node.poll()
    node.kernel.end(jobs.pop())
    node.poll()

    assert len(frozenset().union(*map(node.cpus, jobs))) == 15


def test_a_job_of_thousands_of_processes_is_steered_after_the_new_job_has_its_answer(simulate):
    node = simulate(make_room=True)
    filler, _, job = node.start(7), node.start(ad=FIXED), node.start()
    node.keep_busy(job, *[0] * 1000)
    node.kernel.end(filler)
    node.start(8)
    assert 256 <= sum(node.kernel.cpus_of(pid) <= NODE_0 for pid in job.pids) < 1000

    node.poll()
    assert node.cpus(job) <= NODE_0


def test_a_cpu_that_cgroup_v1_took_from_the_cpuset_and_the_masks_comes_back(simulate):
    node = simulate()
    job = node.start(2)
    node.kernel.cgroups[job.cgroup]["cpuset.cpus"] = "0"
    for pid in job.pids:
        node.kernel.bind(pid, [0])
    node.poll()

    assert node.cpus(job) == {0, 1}
