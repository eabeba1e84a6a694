"""The figures for a job's history. The kernel is simulated, and so is the starter that takes them."""

import pytest

from plugins.module_utils.service.publish import history


@pytest.fixture
def sent(monkeypatch):
    def send(_, registry, claim):
        if claim.figures.for_history:
            updates.append(claim.figures.for_history)
        claim.figures.for_history = {}

    updates = []
    monkeypatch.setattr(history.Deliveries, "send", send)
    return updates


def last(sent):
    return {name: value for update in sent for name, value in update.items()}


def exit_for_checkpoint(node, job, keeps_cgroup=False):
    """The job's processes end. Unless it keeps its cgroup, a new one of the same name counts from zero."""
    while job.pids:
        del node.kernel.tasks[job.pids.pop()]
    if job.cgroup and not keeps_cgroup:
        node.kernel.cgroups[job.cgroup]["used"] = 0


@pytest.mark.parametrize("own_cgroup", [True, False], ids=["cpusets", "masks"])
def test_the_mean_covers_the_whole_run_although_the_service_restarts(simulate, sent, own_cgroup):
    node = simulate()
    job = node.start(own_cgroup=own_cgroup)
    node.keep_busy(job, 1, 1, 1)
    node.poll(4)
    node.restart()
    node.poll()
    node.keep_busy(job, 1)
    node.poll(5)

    assert (last(sent)["ChirpCpusWanted"], last(sent)["ChirpPeakThreads"]) == (pytest.approx(2, abs=0.05), 3)


def test_a_loan_counts_for_as_long_as_it_lasts(simulate, sent):
    node = simulate(lend_cpus="local")
    node.keep_busy(node.start(), 1, 1, 1)
    node.poll(8)

    assert (last(sent)["ChirpCpusWanted"], last(sent)["ChirpCpusBorrowed"]) == (3, 1.5)


def test_what_is_not_measured_is_undefined_also_after_an_earlier_run(simulate, sent):
    node = simulate()
    node.start(own_cgroup=False, ad="ChirpCpusWanted = 7.0\nChirpRemoteMemoryPercent = 9\n")
    assert last(sent)["ChirpCpusWanted"] is None
    node.poll()

    assert (last(sent)["ChirpCpusWanted"], last(sent)["ChirpRemoteMemoryPercent"]) == (0, None)


def test_a_long_jobs_starter_is_told_seldom(simulate, sent):
    node = simulate()
    node.start()
    node.poll(720)

    assert 30 < len(sent) < 60


def test_a_job_that_was_found_before_its_wrapper_asked_has_figures_too(simulate, sent):
    node = simulate()
    job = node.kernel.start(1)
    node.poll()
    node.ask("claim", job.pids[0])
    node.keep_busy(job, 1)
    node.poll(2)

    assert last(sent)["ChirpCpusWanted"] == 1


def test_the_peak_counts_threads_that_were_not_read(simulate, sent):
    node = simulate()
    node.keep_busy(node.start(), *[1] * 100)
    node.poll()

    assert last(sent)["ChirpPeakThreads"] == 100


def test_a_late_move_is_told_at_once(simulate, sent):
    node = simulate()
    jobs = [node.start() for _ in range(17)]
    node.poll(seconds=3000)
    node.poll(2)
    node.kernel.end(jobs[1])
    node.poll(2)

    assert sent[-1] == {"ChirpMoves": 1}


@pytest.mark.parametrize("own_cgroup", [True, False], ids=["frozen", "stopped"])
def test_a_suspension_is_told_and_left_out_of_the_means(simulate, sent, own_cgroup):
    node = simulate()
    job = node.start(2, own_cgroup=own_cgroup)
    node.keep_busy(job, 1, 1)
    node.poll(4)
    node.keep_busy(job)
    if own_cgroup:
        node.kernel.cgroups[job.cgroup]["cgroup.events"] = "populated 1\nfrozen 1\n"
    else:
        node.kernel.tasks[job.pids[0]].is_stopped = True
    node.poll(6)

    assert [last(sent)[f"Chirp{name}"] for name in ("SuspendedSeconds", "CpusUsed", "CpusWanted")] == [30, 2, 2]


def test_a_suspension_shows_in_the_freezer_of_cgroup_v1(simulate, sent, monkeypatch):
    node = simulate()
    cgroup_v2, listing = node.kernel._proc_text, "7:freezer:/htcondor/job\n1:name=systemd:/system.slice\n"
    monkeypatch.setattr(
        node.kernel, "_proc_text", lambda pid, name: listing if name == "cgroup" else cgroup_v2(pid, name)
    )
    freezer = node.kernel.cgroups["/freezer/htcondor/job"] = {"freezer.state": "THAWED\n"}
    job = node.start(2, own_cgroup=False)
    node.keep_busy(job, 1, 1)
    node.poll(4)
    node.keep_busy(job)
    freezer["freezer.state"] = "FROZEN\n"
    node.poll(6)

    assert [last(sent)[f"Chirp{name}"] for name in ("SuspendedSeconds", "CpusUsed", "CpusWanted")] == [30, 2, 2]


def test_processes_that_exit_between_two_polls_have_waited_as_before(simulate, sent):
    node = simulate()
    job = node.start()
    for _ in range(4):
        workers = [node.kernel.fork(job) for _ in range(2)]
        for pid in workers:
            node.kernel.tasks[pid].busy = 1
        node.poll(2)
        node.kernel.run(5)
        for pid in workers:
            job.pids.remove(pid)
            del node.kernel.tasks[pid]
        node.poll(seconds=0)

    assert (last(sent)["ChirpCpusUsed"], last(sent)["ChirpCpusWanted"]) == (1, 2)


def test_a_poll_while_a_checkpoint_is_sent_does_not_take_the_job_for_idle(simulate, sent):
    node = simulate()
    job = node.start(own_cgroup=False)
    node.keep_busy(job, 1, 1)
    node.poll(2)
    node.kernel.run(4)
    exit_for_checkpoint(node, job)
    node.kernel.fork(job, "condor_starter")
    node.poll(seconds=1)

    assert (last(sent)["ChirpCpusUsed"], last(sent)["ChirpCpusWanted"]) == (1, 2)


@pytest.mark.parametrize("polls_before", [0, 2])
@pytest.mark.parametrize("own_cgroup", [True, False], ids=["cpusets", "masks"])
def test_a_poll_before_a_restarted_jobs_wrapper_has_asked_keeps_the_figures(simulate, sent, own_cgroup, polls_before):
    node = simulate()
    job = node.start(own_cgroup=own_cgroup)
    node.keep_busy(job, 1, 1)
    node.poll(polls_before)
    node.kernel.run(4)
    exit_for_checkpoint(node, job)
    wrapper = node.kernel.fork(job)
    node.keep_busy(job, 1)
    node.poll(seconds=0.02)
    node.ask("claim", wrapper)
    node.keep_busy(job, 1, 1)
    node.poll(2)

    assert (last(sent)["ChirpCpusUsed"], last(sent)["ChirpCpusWanted"]) == (1, 2)


def test_a_job_that_restarted_while_the_service_was_down_keeps_its_figures(simulate, sent):
    node = simulate()
    job = node.start(own_cgroup=False)
    node.keep_busy(job, 1, 1)
    node.poll(4)
    exit_for_checkpoint(node, job)
    node.keep_busy(job, 0.5, 0.5)
    node.kernel.run(10)
    node.restart()
    node.poll(seconds=0)
    node.keep_busy(job, 1, 1)
    node.poll(2)

    assert (last(sent)["ChirpCpusUsed"], last(sent)["ChirpCpusWanted"]) == (1, 2)


def test_a_job_that_exits_in_the_middle_of_a_poll_is_not_taken_for_idle(simulate, sent):
    node = simulate()
    job = node.start(own_cgroup=False)
    node.keep_busy(job, 1, 1)
    node.kernel.run(5)
    steps = node.service.tick()
    next(steps)
    mask = node.kernel.tasks[job.pids[0]].mask
    exit_for_checkpoint(node, job)
    wrapper = node.kernel.fork(job)
    node.kernel.tasks[wrapper].mask = mask
    list(steps)
    node.ask("claim", wrapper)
    node.keep_busy(job, 1, 1)
    node.poll(2)

    assert (last(sent)["ChirpCpusUsed"], last(sent)["ChirpCpusWanted"]) == (1, 2)


@pytest.mark.parametrize("own_cgroup", [True, False], ids=["cpusets", "masks"])
def test_the_figures_survive_restarts_from_checkpoints(simulate, sent, own_cgroup):
    node = simulate()
    job = node.start(own_cgroup=own_cgroup)
    for _ in range(8):
        node.keep_busy(job, 1, 1)
        node.poll(2)
        node.kernel.run(2)
        mask = node.kernel.tasks[job.pids[0]].mask
        exit_for_checkpoint(node, job, keeps_cgroup=True)
        node.kernel.tasks[node.kernel.fork(job)].mask = mask
        node.ask("claim", job.pids[0])

    assert (last(sent)["ChirpCpusUsed"], last(sent)["ChirpCpusWanted"]) == (1, 2)


def test_the_busiest_phase_is_not_a_brief_burst_and_outlasts_the_service(simulate, sent):
    node = simulate()
    job = node.start()
    for threads, polls in (9, 1), (2, 30), (0, 70):
        node.keep_busy(job, *[1] * threads)
        node.poll(polls)
    node.restart()
    node.poll(20)

    assert (last(sent)["ChirpBusyCpusUsed"], last(sent)["ChirpBusyCpusWanted"]) == (1, 2)


@pytest.mark.parametrize(
    ("policy", "per_cpu", "most"),
    [
        ({}, 1, 16),
        ({"oversubscription": 2}, 2, 32),
        ({"whole_cores": True}, 0.5, 8),
        ({"slot_cpus": {"1": [0, 1]}}, 1, 2),
    ],
)
def test_a_job_is_told_which_run_this_is_and_what_its_slot_cpus_are_worth(simulate, sent, policy, per_cpu, most):
    simulate(**policy).start(ad="JobCurrentStartDate = 1700000000\n")

    assert [last(sent)[f"Chirp{name}"] for name in ("RunStart", "SlotCpusPerCpu", "MaxRequestCpus")] == [
        1700000000,
        per_cpu,
        most,
    ]
