"""The report's findings, drawings and JSON. The page is tested in a browser, in tests/ansible."""

import json
from dataclasses import replace

import pytest

from plugins.module_utils import paths
from plugins.module_utils.restart.states import RestartStage
from plugins.module_utils.version import VERSION
from plugins.plugin_utils.progress import NodeVerdict
from plugins.plugin_utils.report import drawing, record
from tests.fleet import CONFIG, NO_COMMAND, SILENT, SMALL, UNREACHABLE, job, node, refused, report, status, survey
from tests.machines import BUILT, CAPTURES

FAILED = {"failure": "it was rejected"}
OWED = {"needed_for": ["slot CPUs 16 -> 32"]}


def found(*args):
    return [(finding["kind"], finding["message"], *finding["jobs"]) for finding in node(*args)["findings"]]


@pytest.mark.parametrize(
    ("differences", "expected"),
    [
        ({}, []),
        ({"installed": {CONFIG: "edited"}}, [("drift", f"Files differ from the plan: {CONFIG}")]),
        ({"installed": {paths.WRAPPER: "old"}}, [("drift", f"Files differ from the plan: {paths.WRAPPER}")]),
        ({"surplus": [paths.FALLBACK]}, [("drift", f"Files differ from the plan: {paths.FALLBACK}")]),
        ({"lapsed": [paths.FALLBACK]}, []),
        ({"running": {"digest": "other"}}, [("drift", "The live ad differs from the plan")]),
        (
            {"running": {"digest": "", "mode": "stock"}},
            [("drift", "The live ad differs from the plan: mode stock -> wrapper")],
        ),
        ({"restart": OWED}, [("restart_owed", "slot CPUs 16 -> 32")]),
        ({"restart": {**OWED, "stage": RestartStage.RESTARTING}}, [("restart_owed", "slot CPUs 16 -> 32 (under way)")]),
        ({"restart": OWED | FAILED}, [("restart_owed", "slot CPUs 16 -> 32"), ("restart_failed", "it was rejected")]),
        ({"running": None, "restart": FAILED}, [("restart_failed", "it was rejected")]),
        ({"restart": FAILED}, []),
        ({"running": None}, [("stopped", "No startd runs")]),
    ],
)
def test_plan_files_and_live_ad(differences, expected):
    assert found(survey(**differences)) == expected


@pytest.mark.parametrize("affinity", ["wrapper", "native"])
@pytest.mark.parametrize(
    "differences",
    [
        *({"installed": {path: "other"}} for path in (CONFIG, paths.POLICY, paths.WRAPPER, paths.SOCKET_UNIT)),
        *({"service": part} for part in ({}, {"ready": False}, {"must_retire": True})),
        {"surplus": [paths.COMMAND]},
        {"restart": {"stage": RestartStage.STRANDED}},
        {"restart": {"stage": RestartStage.RESTARTING, "must_call_off": True}},
    ],
)
def test_there_is_drift_just_where_site_would_change_something(affinity, differences):
    planned = survey(affinity=affinity, **differences)
    assert any(finding["drift"] for finding in node(planned)["findings"]) == planned.plan.changes_something


def test_a_mode_without_the_service_has_no_job_data_and_no_finding():
    plain = node(survey(affinity="native", running={"jobs": 3}), NO_COMMAND)
    assert (plain["findings"], plain["map"]["jobs"], plain["jobs"]["unknown"]) == ([], None, 3)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (SILENT, SILENT["stderr"]),
        ({"rc": 0, "stdout": '{"format": 1}'}, "It is older than 0.2.0; run corepin.htcondor.site"),
        *(({"rc": 0, "stdout": text}, "Its status is not of format 1") for text in ('{"format": 2}', "[]", "{")),
    ],
)
def test_a_service_without_a_usable_answer(answer, message):
    assert found(survey(service={"ready": False}), answer) == [("service", message)]


def test_a_node_that_refuses_its_plan_still_shows_its_jobs():
    refusing = node(refused("a bad\nvalue"), status(job("1.0", [0])))
    assert [(each["kind"], each["message"]) for each in refusing["findings"]] == [("refused", "a bad value")]
    assert refusing["jobs"]["pinned"] == 1


def test_a_node_that_is_lost_midway_is_unreachable():
    lost = refused(UNREACHABLE["msg"], NodeVerdict.UNREACHABLE)
    assert found(lost, status()) == found(None, UNREACHABLE) == [("unreachable", UNREACHABLE["msg"])]


def test_exempt_and_opted_out_jobs_are_no_problem():
    """The first has its code, whatever it says. The third is a claim of version 0.1, which has only its sentence."""
    reasons = [("reworded", "exempt"), ("too early", "no_claim"), ("it opted out", ""), ("reworded", "no_claim")]
    answer = status(*(job(f"{id}.0", reason=text, reason_code=code) for id, (text, code) in enumerate(reasons)))

    assert found(None, answer) == [("unpinned", "too early", "1.0", "3.0")]
    assert node(None, answer)["jobs"] == {"pinned": 0, "unpinned": 2, "exempt": 2, "unknown": 0}


@pytest.mark.parametrize(
    ("oversubscription", "jobs", "expected"),
    [
        (1, [job("a", [0, 1]), job("b", [1, 2]), job("c", [3])], [("overlap", "On CPU 1", "a", "b")]),
        (2, [job("a", [0, 1]), job("b", [1, 2])], []),
        (2, [job("a", [1], shares=[1, 1]), job("b", [1])], [("overlap", "On CPU 1", "a", "b")]),
        (1, [job("a", [0, 1, 2], shares=[0]), job("b", [1, 2])], [("overlap", "On CPUs 1-2", "a", "b")]),
        (1, [job("a", [0], shares=[0, 0])], []),
    ],
)
def test_overlap_is_sharing_beyond_the_oversubscription(oversubscription, jobs, expected):
    assert found(None, status(*jobs, oversubscription=oversubscription)) == expected


def test_a_job_is_split_only_on_more_nodes_than_it_needs_or_asked_for():
    jobs = [job("split", [0, 4]), job("spread", [1, 5], placement="spread"), job("large", [2, 3, 6, 7, *range(8, 13)])]
    record = node(None, status(*jobs))

    assert [(each["kind"], each["jobs"]) for each in record["findings"]] == [("split", ["split"])]
    assert (record["placement"]["well_placed"], record["placement"]["split"]) == (2, 1)


def test_the_json():
    answer = status(job("7.0", reason="too early"), job("8.0", [0], memory_mb=512), fill="balance")
    output = report(
        {
            "n10": node(answer=UNREACHABLE),
            "n2": node(answer=answer),
            "n3": record.record(refused("no topology"), NO_COMMAND, None),
        }
    )
    data = json.loads(output["files"]["corepin-report.json"])
    jobs = {"pinned": 1, "unpinned": 1, "exempt": 0, "unknown": 0}
    jobs_placed = {
        "well_placed": 1,
        **dict.fromkeys(["split", "overlap", "measured", "waiting", "borrowing", "lent_cpus"], 0),
    }
    counts = {"sockets": 2, "physical_cores": 8, "logical_cpus": 16}

    assert (data["format"], data["generated"]) == (1, "2026-03-02T08:15:00Z")
    assert data["summary"] == dict(
        nodes=3, nodes_with_findings=3, nodes_with_drift=2, slot_cpus=16, jobs=jobs, placement=jobs_placed, **counts
    )
    assert data["findings"][0] == {
        "node": "n2",
        "kind": "unpinned",
        "code": "other",
        "drift": False,
        "message": "too early",
        "jobs": ["7.0"],
    }
    assert data["nodes"][0] == {
        **{"name": "n2", "mode": "wrapper", "slot_cpus": 16, "planned_slot_cpus": 16, "jobs": jobs, "notes": []},
        "placement": jobs_placed,
        "version": VERSION,
        **{name: json.loads(answer["stdout"])[name] for name in ("confine", "fill", "promised_mb")},
        "hardware": {"shape": "2s_2n_8c_16t", "numa_nodes": 2, "threads_per_core": 2, **counts},
    }
    assert record.drift(record.record(refused("no topology"), NO_COMMAND, None)) == ["No plan: no topology"]
    assert output["lines"][2:] == ["Unreachable: n10", "No plan: n3", "Unpinned jobs: n2"]


def outline(box):
    inside = " ".join(map(outline, box["boxes"])) if "boxes" in box else len(box["cores"])
    return f"{'+'.join(box['labels'])}({inside})".replace("Socket ", "S").replace("NUMA ", "N")


@pytest.mark.parametrize(
    ("topology", "expected"),
    [
        (BUILT["desktop"].topology, "S0+N0+L3(4)"),
        (BUILT["no-l3"].topology, "(S0+N0(4) S1+N1(4))"),
        (BUILT["l3-over-two-nodes"].topology, "(S0+L3(N0(4) N1(4)) S1+L3(N2(4) N3(4)))"),
        (replace(SMALL, sockets=1, l3s=2).topology, "S0+N0(L3(2) L3(2))"),
        (replace(SMALL.topology, nodes={0: SMALL.topology.online}), "N0(S0+L3(4) S1+L3(4))"),
        (replace(SMALL.topology, nodes={5: SMALL.topology.sockets[1]}), "(S0+L3(4) S1+N5+L3(4))"),
    ],
)
def test_the_wider_group_is_drawn_outside(topology, expected):
    assert outline(drawing.boxes(topology)) == expected


def test_every_cpu_is_drawn_once():
    def cpus(box):
        return [cpu for part in box.get("cores") or map(cpus, box["boxes"]) for cpu in part]

    for machine in (*BUILT.values(), *CAPTURES.values()):
        assert sorted(cpus(drawing.boxes(machine.topology))) == sorted(machine.topology.online), machine.name


def test_a_node_has_the_version_of_its_service():
    assert (node()["version"], node(survey(affinity="native"), NO_COMMAND)["version"]) == (VERSION, None)


def test_a_service_of_0_2_packs_jobs_on_their_own_cpus():
    old = json.loads(status(job("1.0", [0]), job("2.0", [0]))["stdout"])
    for part in (old, *old["jobs"]):
        for name in ("confine", "fill", "promised_mb", "memory_mb", "for_memory"):
            part.pop(name, None)
    told = node(answer={"rc": 0, "stdout": json.dumps(old)})

    assert (told["confine"], told["fill"], told["promised_mb"], told["placement"]["overlap"]) == (
        "cpus",
        "pack",
        None,
        2,
    )
