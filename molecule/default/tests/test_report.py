"""The report on real jobs."""

import json

from lab import node


def test_it_shows_real_jobs_and_changes_nothing(pool, tmp_path):
    pinned = pool.probe(on="node1")
    with node.service_stopped(pool["node2"]):
        strayed = pool.probe(on="node2")
    pool.wait(lambda: node.listed(strayed), "the job to be found")
    before = [node.files(host) for host in pool.nodes]
    result = pool.play("report", corepin_output_dir=str(tmp_path))
    data = json.loads((tmp_path / "corepin-report.json").read_text())

    assert [node.files(host) for host in pool.nodes] == before
    assert not any(result.changed.values())
    assert data["summary"]["jobs"] == {"pinned": 1, "unpinned": 1, "exempt": 0, "unknown": 0}
    assert [entry["mode"] for entry in data["nodes"]] == ["wrapper"] * 2
    assert [(each["node"], each["code"], each["jobs"]) for each in data["findings"]] == [
        (strayed.host.name, "no_claim", [strayed.id])
    ]
    assert f'"id":"{pinned.id}","user":"alice"' in (tmp_path / "corepin-report.html").read_text()


def test_drift_and_a_silent_service_fail_a_run_in_check_mode(pool, tmp_path):
    with node.service_stopped(pool["node2"]):
        result = pool.play(
            "report",
            check=True,
            may_fail=True,
            corepin_output_dir=str(tmp_path),
            corepin_fail_on_drift=True,
            execute_node_oversubscription=7,
        )
    failures = result.output.partition("TASK [Fail where there is drift]")[2]

    assert result.rc == 2
    assert f"Drift: Files differ from the plan: {node.CONFIG}" in failures
    assert "Drift: The live ad differs from the plan" in failures
    assert "Restart owed: slot CPUs" in failures
    assert "Pinning service: corepin: the service does not answer" in failures
    assert not list(tmp_path.iterdir())
