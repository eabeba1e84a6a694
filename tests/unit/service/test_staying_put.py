"""The jobs that are never moved. Each test has a job in the way of a larger one, which moves unless it is guarded."""

import pytest

NODES = [frozenset(range(8)), frozenset(range(8, 16))]


def gives_way(node, prepare=lambda job: None, **options):
    """Whether a job on node 1 moves to node 0, which holds a job that may not move."""
    filler = node.start(7)
    node.start(ad='CpuPlacement = "fixed"\n')
    job = node.start(**options)
    assert node.cpus(job) <= NODES[1]
    node.kernel.end(filler)
    prepare(job)
    return node.cpus(node.start(8)) == NODES[1]


@pytest.fixture
def node(simulate):
    return simulate(make_room=True)


def test_an_ordinary_job_gives_way(node):
    assert gives_way(node)


def test_so_does_one_that_only_a_mask_holds(node):
    assert gives_way(node, own_cgroup=False)


@pytest.mark.parametrize("ad", ['CpuPlacement = "fixed"', "CpuMaxSockets = 1", "JobUniverse = 11"])
def test_a_job_that_may_rely_on_its_cpus_stays(node, ad):
    assert not gives_way(node, ad=f"{ad}\n")


def test_a_job_with_a_gpu_stays(node):
    assert not gives_way(node, machine_ad='AssignedGPUs = "GPU-1"\n')


def test_a_job_that_pins_a_thread_or_is_a_pilot_gives_way_too_and_can_still_bind_to_its_old_cpus(node):
    def pin(job):
        first.update(job=job, cpus=node.cpus(job))
        node.kernel.bind(node.kernel.fork(job, "condor_startd"), [min(first["cpus"])])

    first = {}
    assert gives_way(node, pin)
    assert node.cpus(first["job"]) <= NODES[0]
    assert node.kernel.bind(first["job"].pids[0], first["cpus"])
    assert not node.kernel.bind(first["job"].pids[0], NODES[1] - first["cpus"])


def test_a_job_under_numactl_stays_in_its_node(node):
    def bind(job):
        node.kernel.tasks[job.pids[1]].memory_policy = "bind:1"

    assert not gives_way(node, bind)


def test_a_job_whose_memory_we_bind_stays_in_its_node(simulate):
    assert not gives_way(simulate(make_room=True, memory_binding="bind"))


def test_a_job_stays_inside_the_mask_that_htcondor_gave_it(node):
    assert not gives_way(node, mask=NODES[1])


def test_no_job_moves_unless_the_moves_can_be_saved(node):
    assert not gives_way(node, lambda job: (node.claims_dir / "moves").mkdir())
