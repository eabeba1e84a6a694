"""HTCondor's cgroup and scratch layouts, on directories made to look like them."""

import os
from types import SimpleNamespace

import pytest

from plugins.module_utils.condor import processes, scratch
from plugins.module_utils.condor.classad import Ad
from plugins.module_utils.plan.options import Options
from plugins.module_utils.policy import Policy
from plugins.module_utils.rollout import cpusets
from plugins.module_utils.service.cgroups import cgroup_v1
from plugins.module_utils.service.cgroups.cgroup_v2 import Cgroup, NoCgroup
from plugins.module_utils.service.jobs.job import Job
from plugins.module_utils.service.jobs.slot_sizes import SlotSizes
from tests.machines import write_files

EXECUTE = ["/var/lib/condor/execute"]
UNIT = "/system.slice/condor.service"
LEAF = f"{UNIT}/leaf"
NAME = "_var_lib_condor_execute_slot1_1@node"
JOB = f"{UNIT}/htcondor/{NAME}"
# With CGROUP_ALL_DAEMONS, these lie beside the master's cgroup.
STARTD = "STARTD_for__etc_condor_condor_config"
STARTER = f"{STARTD}.slice/STARTER_slot1_1@node.slice"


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
    Cgroup.of_job(process, LEAF, EXECUTE, root).set_cpus({2, 3, 8})

    assert [(str(file.parent), file.read_text()) for file in tmp_path.rglob("cpuset.cpus")] == [
        (root + limits, "2-3,8")
    ]
    assert enabled_in(tmp_path) == [UNIT, f"{UNIT}/htcondor"]


@pytest.mark.parametrize(
    ("name", "handed_down", "written"),
    [
        (f"{NAME}.slice", "cpu memory", "+cpuset"),
        (f"{NAME}.slice", "cpuset memory", "cpuset memory"),
        (f"{NAME}.slice", "", ""),  # the job may have moved into the slice itself
        (NAME, "cpu memory", "cpu memory"),  # the cgroups below are of the job's own making
    ],
)
def test_the_scope_in_a_jobs_slice_gets_cpuset_files(tmp_path, name, handed_down, written):
    write_files(tmp_path / name, {"cgroup.subtree_control": handed_down})
    Cgroup(str(tmp_path / name)).set_cpus({2})

    assert (tmp_path / name / "cgroup.subtree_control").read_text().strip() == written


@pytest.mark.parametrize("execute", [*EXECUTE, "/condor"], ids=["", "a name that the startd's slice has too"])
@pytest.mark.parametrize(
    ("home", "starter", "below"),
    [
        (UNIT, f"{STARTER}/starter.scope", [f"{STARTD}.slice", STARTER, f"{STARTER}/htcondor"]),
        ("/system.slice", "condor.service", ["htcondor"]),
        ("/system.slice", f"{STARTER}/starter.scope", [f"{STARTD}.slice", STARTER, f"{STARTER}/htcondor"]),
        ("/a.slice/a-b.slice", f"{STARTER}/starter.scope", [f"{STARTD}.slice", STARTER, f"{STARTER}/htcondor"]),
    ],
    ids=["all daemons", "EL9", "EL9, all daemons", "EL9, all daemons, in the site's slice"],
)
def test_cpusets_are_handed_down_through_htcondors_cgroups_alone(tmp_path, home, starter, below, execute):
    limits = f"{home}/{below[-1]}/{execute.replace('/', '_')}_slot1_1@node.slice"
    topmost = UNIT if home == UNIT else f"{home}/{below[0]}"
    root = tree(tmp_path, f"{limits}/job.scope", with_cpuset=topmost)

    assert Cgroup.of_job(f"{limits}/job.scope", f"{home}/{starter}", [execute], root).directory == root + limits
    assert enabled_in(tmp_path) == sorted({topmost, *(f"{home}/{path}" for path in below)})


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
        (f"/system.slice/htcondor/{NAME}", UNIT, {"with_cpuset": "/system.slice"}, "is not delegated"),
        (
            f"/a.slice/a-b.slice/htcondor/{NAME}",
            "/a.slice/a-b.slice/c",
            {"with_cpuset": "/a.slice/a-b.slice"},
            "is not",
        ),
    ],
)
def test_nothing_is_written_where_the_job_has_no_cgroup_to_use(tmp_path, process, starter, layout, reason):
    with pytest.raises(NoCgroup, match=reason):
        Cgroup.of_job(process, starter, EXECUTE, tree(tmp_path, process, **layout))
    assert enabled_in(tmp_path) == []


def test_a_job_can_read_its_cpuset_under_cgroup_v1(tmp_path, monkeypatch):
    write_files(tmp_path, {"cpuset.cpus": "0-7", "cpuset.mems": "0"})
    monkeypatch.setattr(cgroup_v1, "CPUSETS", str(tmp_path))
    monkeypatch.setattr(processes, "cgroup_of", lambda *_: "")
    own = tmp_path / "htcondor" / NAME
    umask = os.umask(0o077)  # the service's
    try:
        cgroup_v1.CgroupV1(str(own)).attach_job(10)
    finally:
        os.umask(umask)

    assert [directory.stat().st_mode & 0o777 for directory in (own.parent, own)] == [0o755, 0o755]


def config(version, **knobs):
    knobs = {"CONDOR_VERSION": version, "BASE_CGROUP": "htcondor", **knobs}
    return SimpleNamespace(get=lambda name: knobs.get(name, ""))


def startd_in(monkeypatch, cgroup, master):
    monkeypatch.setattr(processes, "cgroup_of", {2: master, 3: cgroup}.get)
    return processes.Process(3, 0, "condor_startd", 2, 0)


@pytest.mark.parametrize(
    ("version", "warns"),
    [("23.10.29", True), ("24.7.3", True), ("24.8.1", False), ("24.12.4", False), ("25.0.1", False)],
)
def test_a_prepare_hook_costs_jobs_their_cgroups_only_before_24_8(tmp_path, monkeypatch, version, warns):
    hooked = config(version, STARTER_JOB_HOOK_KEYWORD="SITE", SITE_HOOK_PREPARE_JOB="/opt/hook")
    why = cpusets.why_none(hooked, Options.read({}), startd_in(monkeypatch, LEAF, LEAF), tree(tmp_path, LEAF))

    assert why == ("HTCondor gives a job with a HOOK_PREPARE_JOB no cgroup of its own" if warns else "")


def test_the_plan_expects_cpusets_where_the_startd_has_left_its_unit(tmp_path, monkeypatch):
    scope = f"/system.slice/{STARTD}.slice/{STARTD}.scope"
    tree(tmp_path, scope)
    startd = startd_in(monkeypatch, scope, master=UNIT)

    assert cpusets.why_none(config("25.0.1"), Options.read({}), startd, tree(tmp_path, UNIT)) == ""


@pytest.mark.parametrize(
    ("version", "master", "knobs", "options", "cpus"),
    [
        ("24.0.1", UNIT, {}, {}, range(1, 16)),
        ("23.0.28", UNIT, {}, {}, range(16)),
        ("24.0.1", UNIT, {}, {"cgroup_base": "narrow/jobs"}, range(8, 16)),
        ("24.0.1", LEAF, {}, {}, ()),
        ("24.0.1", "/docker/node", {}, {}, ()),
        ("24.0.1", UNIT, {"BASE_CGROUP": ""}, {}, ()),
        ("24.0.1", UNIT, {}, {"cgroup_base": "none"}, ()),
        ("24.0.1", UNIT, {"STARTER_JOB_HOOK_KEYWORD": "SITE", "SITE_HOOK_PREPARE_JOB": "/opt/hook"}, {}, ()),
    ],
)
def test_the_cpus_of_jobs_that_run_outside_the_unit(tmp_path, monkeypatch, version, master, knobs, options, cpus):
    effective = {"": "0-15", "/system.slice": "1-15", "/system.slice/narrow": "8-15", UNIT: "1"}
    write_files(tmp_path, {f".{cgroup}/cpuset.cpus.effective": each for cgroup, each in effective.items()})
    startd = startd_in(monkeypatch, master, master)

    assert cpusets.cpus_outside_unit(config(version, **knobs), Options.read(options), startd, tmp_path) == set(cpus)


@pytest.mark.parametrize(
    "files",
    [
        [".machine.ad", ".job.ad", ".chirp.config"],
        ["scratch/.machine.ad", "scratch/.job.ad", "htcondor/.update.ad", "user/.chirp.config"],
    ],
    ids=["flat", "nested"],
)
def test_the_ads_are_found_in_each_layout_of_scratch(tmp_path, files):
    write_files(tmp_path / "dir_7", {path: f'Name = "{os.path.basename(path)}"' for path in files})

    for name in (".machine.ad", ".job.ad"):
        assert scratch.read_ad([str(tmp_path)], 7, name).ad.string("Name") == name


def test_a_cgroup_that_holds_a_stranger_is_not_the_jobs(tmp_path):
    write_files(tmp_path, {"cgroup.procs": "10", "child/cgroup.procs": "11\n12"})
    Cgroup(str(tmp_path)).require_exclusive(lambda pid: pid == 99)

    with pytest.raises(NoCgroup, match="other processes"):
        Cgroup(str(tmp_path)).require_exclusive(lambda pid: pid == 12)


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
