"""HTCondor's cgroup layouts, on directories made to look like them."""

import pytest

from plugins.module_utils.condor.classad import Ad
from plugins.module_utils.node.service.cgroup import Cgroup, NoCgroup
from plugins.module_utils.node.service.job import Job
from plugins.module_utils.node.service.slot_sizes import SlotSizes
from plugins.module_utils.policy import Policy
from tests.machines import write_files

EXECUTE = ["/var/lib/condor/execute"]
UNIT = "/system.slice/condor.service"
LEAF = f"{UNIT}/leaf"
NAME = "_var_lib_condor_execute_slot1_1@node"
JOB = f"{UNIT}/htcondor/{NAME}"


def tree(root, path, with_cpuset=UNIT, controllers="cpu memory pids"):
    """Every cgroup down to `path`. Those down to `with_cpuset` have that controller too."""
    names = path.split("/")
    for cgroup in ("/".join(names[:depth]) for depth in range(1, len(names) + 1)):
        listed = f"cpuset {controllers}" if with_cpuset.startswith(cgroup) else controllers
        write_files(root, {f".{cgroup}/cgroup.controllers": listed})
    return str(root)


def enabled_in(root):
    return sorted(str(file.parent).removeprefix(str(root)) for file in root.rglob("cgroup.subtree_control"))


@pytest.mark.parametrize(
    ("process", "limits"),
    [
        (JOB, JOB),
        (f"{JOB}/sshd", JOB),
        (f"{JOB}/made/by/the/job/{NAME}", JOB),
        (f"{JOB}.slice/{NAME}.scope", f"{JOB}.slice"),
        (f"{JOB}.slice/sibling.scope", f"{JOB}.slice"),
        (f"{JOB}/sshd.slice/sshd.scope", JOB),  # made by the job, since there is no slice beside it
    ],
)
def test_the_cgroup_with_the_limits_is_confined(tmp_path, process, limits):
    root = tree(tmp_path, process)
    Cgroup.of_job(process, LEAF, EXECUTE, root).confine({2, 3, 8})

    assert [(str(file.parent), file.read_text()) for file in tmp_path.rglob("cpuset.cpus")] == [
        (root + limits, "2-3,8")
    ]
    assert enabled_in(tmp_path) == [UNIT, f"{UNIT}/htcondor"]


def test_a_login_beside_the_jobs_slice(tmp_path):
    tree(tmp_path, f"{JOB}.slice")
    root = tree(tmp_path, f"{JOB}/sshd.slice/sshd.scope")

    assert Cgroup.of_job(f"{JOB}/sshd.slice/sshd.scope", LEAF, EXECUTE, root).directory == f"{root}{JOB}/sshd.slice"


def test_a_base_under_the_root_as_in_23_0(tmp_path):
    job = f"/htcondor/condor{NAME}"
    root = tree(tmp_path, job, with_cpuset="/htcondor")

    assert Cgroup.of_job(job, UNIT, EXECUTE, root).directory == root + job
    assert enabled_in(tmp_path) == ["/htcondor"]


@pytest.mark.parametrize(
    ("process", "starter", "layout", "reason"),
    [
        (LEAF, LEAF, {}, "no cgroup of its own"),
        (JOB, f"{JOB}/starter", {}, "no cgroup of its own"),
        (JOB, LEAF, {"controllers": ""}, "no cgroup controllers are delegated"),
        (JOB, LEAF, {"with_cpuset": "/system.slice"}, "cpuset controller is not delegated"),
    ],
)
def test_nothing_is_written_where_the_job_has_no_cgroup_to_use(tmp_path, process, starter, layout, reason):
    with pytest.raises(NoCgroup, match=reason):
        Cgroup.of_job(process, starter, EXECUTE, tree(tmp_path, process, **layout))
    assert enabled_in(tmp_path) == []


def test_a_cgroup_that_holds_a_stranger_is_not_the_jobs(tmp_path):
    write_files(tmp_path, {"cgroup.procs": "10", "child/cgroup.procs": "11\n12"})
    Cgroup(str(tmp_path)).prove_exclusive(lambda pid: pid == 99)

    with pytest.raises(NoCgroup, match="other processes"):
        Cgroup(str(tmp_path)).prove_exclusive(lambda pid: pid == 12)


@pytest.mark.parametrize(
    ("weight", "ad", "trusted", "capacity", "expected"),
    [
        (400, 64, False, 128, (4, "cpu.weight")),
        (100, 64, False, 128, (1, "cpu.weight")),
        (100, 999, False, 64, (1, "cpu.weight")),
        (100, 128, True, 128, (128, "ad")),  # the kernel refused a weight of 12800
    ],
)
def test_the_weight_sizes_a_slot_of_up_to_100_cpus(weight, ad, trusted, capacity, expected):
    cgroup = type("Weighed", (), {"weight": weight})()
    job = Job(None, None, 1000, cgroup, "", Ad(f"Cpus = {ad}"), trusted, Ad())

    assert SlotSizes(None).of(job, None, Policy(), capacity) == expected
