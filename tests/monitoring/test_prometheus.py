"""The real service's metrics under Prometheus's own tools, and the rules and dashboard that we ship."""

import json
import re
import socket
import subprocess
import tempfile
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from lab import wait
from lab.mock_node import MockNode
from tests.machines import Machine

ROOT = Path(__file__).parents[2]
ALERTS = ROOT / "monitoring" / "alerts.yml"


@pytest.fixture(scope="module")
def tools():
    """Debian 12 has promtool in the package prometheus."""
    packages = ["prometheus", "promtool", "prometheus-node-exporter"]
    return Path(subprocess.check_output([ROOT / "lab/unpack.sh", *packages], text=True).strip())


@pytest.fixture(scope="module")
def node():
    """The service tests the wrapper as another user, who cannot reach pytest's directories."""
    with (
        tempfile.TemporaryDirectory() as directory,
        MockNode(directory, Machine(sockets=2), metrics_dir=f"{directory}/textfiles") as node,
    ):
        node.starter(cpus=3).ask()
        yield node


@pytest.fixture(scope="module")
def text(node):
    return subprocess.check_output([node.command, "metrics", "--socket", node.socket], text=True)


def test_promtool_accepts_the_text_also_where_the_service_is_gone(tools, node, text):
    gone = subprocess.run([node.command, "metrics", "--socket", "/no/socket"], capture_output=True, text=True)
    for each in (text, gone.stdout):
        subprocess.run([tools / "promtool", "check", "metrics"], input=each, text=True, check=True)

    assert {'corepin_jobs{held_by="mask"} 1', "corepin_free_cpus 13", "corepin_claim_duration_seconds_count 1"} <= set(
        text.splitlines()
    )
    assert (gone.returncode, gone.stdout.splitlines()[-1]) == (1, "corepin_up 0")


def test_node_exporter_serves_the_file_that_the_service_keeps(tools, node):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        address = f"127.0.0.1:{unused.getsockname()[1]}"
    only_textfiles = ["--collector.disable-defaults", "--collector.textfile"]
    directory = f"--collector.textfile.directory={node.directory}/textfiles"

    def served():
        with (
            suppress(OSError),
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}/metrics") as page,
        ):
            lines = page.read().decode().splitlines()
            return lines if 'corepin_jobs{held_by="mask"} 1' in lines else None

    with subprocess.Popen(
        [tools / "prometheus-node-exporter", *only_textfiles, directory, f"--web.listen-address={address}"]
    ) as exporter:
        try:
            assert "node_textfile_scrape_error 0" in wait.until(served, "the job to be served", 90)
        finally:
            exporter.kill()


def test_the_alert_rules_pass_their_tests(tools):
    tests = Path(__file__).with_name("alerts_test.yml")
    subprocess.run([tools / "promtool", "test", "rules", tests], check=True)

    assert set(re.findall(r"alert: (\w+)", ALERTS.read_text())) == set(
        re.findall(r"alertname: (\w+)", tests.read_text())
    )


def test_every_query_is_valid_and_names_only_metrics_that_exist(tools, text, tmp_path):
    dashboard = (ROOT / "monitoring" / "dashboard.json").read_text()
    queries = [target["expr"] for panel in json.loads(dashboard)["panels"] for target in panel["targets"]]
    rules = [{"record": f"query:{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "dashboard", "rules": rules}]}))
    subprocess.run([tools / "promtool", "check", "rules", tmp_path / "rules.yml"], check=True)

    used = set(re.findall(r"corepin_\w+", dashboard + ALERTS.read_text()))
    assert len(used) > 10
    assert used <= set(re.findall(r"^(?:# TYPE )?(corepin_\w+)", text, re.MULTILINE))
