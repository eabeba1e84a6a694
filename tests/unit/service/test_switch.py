"""What the service does while pinning is switched off. The kernel is simulated."""

from plugins.module_utils import paths, switch, wrapper
from plugins.module_utils.service.measure import demand
from plugins.module_utils.service.publish import health, metrics
from plugins.plugin_utils import programs

ALL = frozenset(range(16))


def test_a_job_that_still_asks_is_left_unpinned_and_the_others_keep_their_cpus(simulate):
    node = simulate()
    before = node.start()
    node.switch_file.touch()
    during = node.start()
    node.restart()
    node.poll()
    node.switch_file.unlink()
    after = node.start()

    assert [len(node.cpus(job)) for job in (before, during, after)] == [1, 16, 1]
    assert node.claims[during.starter].confinement.reason_code == "switched_off"


def test_a_job_is_adopted_only_once_pinning_is_on_again_and_counts_as_no_failure(simulate):
    node = simulate(adopt=True)
    node.age = 5
    node.switch_file.touch()
    job = node.kernel.start(1)
    node.poll(2)
    assert node.cpus(job) == ALL

    node.switch_file.unlink()
    node.poll()
    assert len(node.cpus(job)) == 1
    assert not any(node.registry.counters.failed_claims.values())


def test_loans_end(simulate):
    node = simulate(lend_cpus="local")
    job = node.start()
    node.keep_busy(job, 1, 1, 1)
    node.poll(demand.RISE_POLLS)
    assert len(node.cpus(job)) == 3

    node.switch_file.touch()
    node.poll(demand.RISE_POLLS)
    assert node.cpus(job) == {0}


def test_no_job_is_moved(simulate):
    node = simulate()
    jobs = [node.start() for _ in range(17)]
    node.switch_file.touch()
    node.kernel.end(jobs.pop(15))
    node.poll()

    assert node.registry.counters.moves == 0
    node.switch_file.unlink()
    node.poll()
    assert node.registry.counters.moves == 1


def test_health_tells_of_the_switch_without_a_service(monkeypatch, tmp_path):
    monkeypatch.setattr(paths, "SWITCHED_OFF", str(tmp_path / "off"))
    assert switch.notice() == ""
    (tmp_path / "off").write_text("# format: 1\n# since: 2026-03-02T08:15:00Z\n# by: ann\n# reason: \n")
    problem = health.problems(None, "gone")[0]

    assert problem.message.startswith("pinning is switched off (since 2026-03-02T08:15:00Z, by ann), so")
    assert {"corepin_up 0", "corepin_health 1"} <= set(metrics.text(None, [problem]).splitlines())


def test_the_programs_that_cannot_import_the_path_have_the_same_one():
    assert wrapper.SWITCHED_OFF == paths.SWITCHED_OFF
    for script in "switch.sh", "attributes.sh":
        assert f"={paths.SWITCHED_OFF}\n" in (programs.FILES / script).read_text()


def test_a_job_that_opted_out_does_not_count_as_unpinned_by_the_switch(simulate):
    node = simulate(allow_opt_out=True)
    node.switch_file.touch()

    job = node.start(ad='CpuPlacement = "none"\n')

    assert node.claims[job.starter].confinement.reason_code == "opted_out"
