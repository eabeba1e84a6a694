"""The playbook `measure` beside real daemons and jobs. Each container sees only its own processes."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import node

BRIEF = {"corepin_measure_command": "sleep 0.11", "corepin_measure_seconds": 8}
LONG = {"corepin_measure_command": "sleep 611", "corepin_measure_seconds": 600}


def has_copies(host):
    return not host.run("pgrep --full '^sleep (0.11|611)'", check=False).rc


def test_it_passes_over_a_node_with_a_job_and_leaves_nothing_on_the_other(pool, tmp_path):
    job = pool.probe(on="node1")
    before = [node.files(host) for host in pool.nodes]
    result = pool.play("measure", corepin_output_dir=str(tmp_path), **BRIEF)
    found = json.loads((tmp_path / "corepin-measure.json").read_text())["nodes"]

    assert "Measured on node2." in result.output
    assert found["node1"]["passed_over"].startswith("HTCondor is running ")
    assert found["node2"]["measured"]["rounds"] >= 3
    assert [node.files(host) for host in pool.nodes] == before
    assert not any(result.changed.values())
    refusal = job.host.run("corepin measure", user="bob", check=False)
    assert "not idle: HTCondor is running " in refusal.stderr
    assert pool.finish(job)[0]["NumJobStarts"] == 1


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_the_copies_make_way_for_a_job_and_that_round_is_discarded(pool, tmp_path):
    host, options = pool["node1"], {**BRIEF, "corepin_measure_seconds": 60, "corepin_output_dir": str(tmp_path)}
    with ThreadPoolExecutor() as threads:
        run = threads.submit(pool.play, "measure", limit=host, **options)
        pool.wait(lambda: has_copies(host), "the first copies")
        job = pool.probe(on=host)
        pool.wait(lambda: not has_copies(host), "the copies to stop")
        assert not any(has_copies(host) for _ in range(10))
        pool.finish(job)
    measured = json.loads((tmp_path / "corepin-measure.json").read_text())["nodes"]["node1"]["measured"]

    assert "Rounds discarded: " in run.result().output
    assert any(cause.startswith("HTCondor is running ") for cause in measured["discarded"])


def test_an_interrupted_playbook_leaves_no_process_on_the_node(pool):
    host = pool["node1"]
    command = ["ansible-playbook", "corepin.htcondor.measure", "--limit", "node1", "--extra-vars", json.dumps(LONG)]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True) as run:
        pool.wait(lambda: has_copies(host), "the copies")
        subprocess.run(["pkill", "-TERM", "--session", str(run.pid)], check=True)

    pool.wait(lambda: not has_copies(host), "the copies to go")
    assert not host.run("ls /tmp | grep corepin-measure", check=False).stdout
