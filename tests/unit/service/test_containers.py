"""Docker jobs and logins, as the service follows them on a simulated kernel. The NUMA guest has the real ones."""

import pytest

from plugins.module_utils import cpulist
from plugins.module_utils.condor import processes
from plugins.module_utils.service.cgroups import find_cgroup
from tests.simulated_kernel import ROOT, USER, Task

ID = "ab" * 32
SCOPE = f"/system.slice/docker-{ID}.scope"


@pytest.fixture
def node(simulate):
    return simulate(make_room=True)


@pytest.fixture
def in_docker(node, monkeypatch):
    def ask(job, *words):
        monkeypatch.setattr(processes, "arguments", lambda *_: [*words, ""])
        return node.ask("container", job.pids[0], 0)

    def start(size, sites_cpus=None):
        """The job, and a function that has Docker start its container and returns the pid in there."""
        job = node.kernel.start(size, own_cgroup=False)
        given = ask(job, "create", "--user", f"{USER}:{USER}")[0].split()[1:]

        def run(is_set_up=True):
            ask(job, f"--started={ID}")
            cpus = sites_cpus or cpulist.render(map(int, given))
            node.kernel.cgroups[SCOPE] = {"cpuset.cpus": cpus if is_set_up else ""}
            node.kernel.tasks[99] = Task("inside" if is_set_up else "runc:[2:INIT]", 1, 1, SCOPE, USER)
            monkeypatch.setattr(find_cgroup, "of_containers", lambda _: {ID: find_cgroup.at(ROOT + SCOPE)})
            node.poll()
            return 99

        return job, run

    return start


def test_a_container_is_not_moved_until_its_cgroup_is_known(node, in_docker):
    first = node.start(8)
    node.start(1, ad='CpuPlacement = "fixed"\n')
    node.kernel.end(first)
    filler = node.start(7)
    job, run = in_docker(1)
    node.kernel.end(filler)
    assert node.claims[job.starter].cpus == [7]

    split = node.start(8)
    assert 7 not in node.cpus(split) and node.cpus(split) != set(range(8, 16))
    node.kernel.end(split)
    inside = run()
    assert node.cpus(node.start(8)) == set(range(8))
    assert min(node.kernel.cpus_of(inside)) >= 8


@pytest.mark.parametrize(("sites_cpus", "expected"), [("0-11", {0, 1}), ("12-15", {12, 13})])
def test_cpus_that_the_site_gives_its_containers_are_a_limit(node, in_docker, sites_cpus, expected):
    job, run = in_docker(2, sites_cpus)

    assert node.kernel.cpus_of(run()) == set(node.claims[job.starter].cpus) == expected


def test_a_container_whose_cpuset_is_yet_to_be_written_is_not_taken_for_one_without(node, in_docker):
    job, run = in_docker(2)
    run(is_set_up=False)
    run()

    assert node.claims[job.starter].cpuset_cpus == {0, 1}


def test_the_starter_has_the_jobs_mask_for_as_long_as_a_login_runs(node):
    job = node.start(2)
    node.kernel.tasks[99] = Task("sshd", job.starter, 10**6, job.cgroup, USER)
    node.ask("join", 99, USER)
    node.poll()
    assert node.kernel.cpus_of(job.starter) == node.cpus(job)

    del node.kernel.tasks[99]
    node.poll()
    assert len(node.kernel.cpus_of(job.starter)) == 16
