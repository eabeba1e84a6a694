"""The report on real jobs. Earlier tests may have left drift, so these look only for what they cause."""

import json

from lab import node
from plugins.module_utils import paths


def report(pool, directory, **options):
    """The run, the JSON, and each node's findings by kind."""
    result = pool.play("report", corepin_output_dir=str(directory), **options)
    data = json.loads((directory / "corepin-report.json").read_text())
    findings = {host.name: {} for host in pool.nodes}
    for finding in data["findings"]:
        findings[finding["node"]].setdefault(finding["kind"], []).append(finding)
    return result, data, findings


def test_it_shows_real_jobs_and_changes_nothing(pool, tmp_path):
    pinned, strayed = pool.started([id for host in pool.nodes for id in pool.submit_probes(on=host)])
    strayed.run(f"taskset -p -c 0-1023 {strayed.pid}")
    before = [node.files(host) for host in pool.nodes]
    result, data, findings = report(pool, tmp_path)

    assert [node.files(host) for host in pool.nodes] == before
    assert not any(result.changed.values())
    assert data["summary"]["jobs"] == {"pinned": 1, "unpinned": 1, "exempt": 0, "unknown": 0}
    assert not findings[pinned.host.name].keys() & {"unreachable", "refused", "unpinned", "overlap"}
    (unpinned,) = findings[strayed.host.name]["unpinned"]
    assert (unpinned["message"], unpinned["jobs"]) == ("it has left its mask", [strayed.id])
    assert f'["{pinned.id}","alice","slot1' in (tmp_path / "corepin-report.html").read_text()


def test_drift_and_a_silent_service_fail_the_run(pool, tmp_path):
    resized, silent = pool.nodes
    pool.probe(on=silent)
    with node.service_stopped(silent):
        result, data, findings = report(
            pool, tmp_path, may_fail=True, corepin_fail_on_drift=True, execute_node_oversubscription=7
        )

    assert result.rc == 2
    files, live_ad = (finding["message"] for finding in findings[resized.name]["drift"])
    assert node.CONFIG in files and paths.POLICY in files
    assert "The live ad differs" in live_ad
    planned = 7 * pool.slots(resized)[0]["DetectedCpus"]
    assert f"-> {planned}" in findings[resized.name]["restart_owed"][0]["message"]
    assert "does not answer" in findings[silent.name]["service"][0]["message"]
    assert data["summary"]["jobs"]["unknown"] == 1
