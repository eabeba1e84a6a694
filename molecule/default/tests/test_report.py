"""The report on real jobs."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from lab import node
from lab.probe import BUSY
from plugins.module_utils import cpulist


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


def test_the_page_says_which_cpu_a_job_borrows_and_from_whom(pool, tmp_path):
    host = pool["node2"]
    with node.policy(host, lend_cpus="local"):
        lender = pool.probe(on=host, cpus=pool.slots(host)[0]["TotalSlotCpus"] - 1)
        borrower = pool.probe(on=host, user="bob")
        borrower.run(BUSY.format(2))
        pool.wait(lambda: node.listed(borrower)["borrowed_cpus"], "a loan")
        pool.play("report", limit=host, corepin_output_dir=str(tmp_path))
        pool.clear()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "corepin-report.html").as_uri())
        page.click("text=lent to 1 job")
        cells = page.locator("#jobs td").all_inner_texts()

    loan = re.search(r"borrows CPUs? ([\d,-]+) from job (.+)", cells[-1])
    assert loan, cells
    assert (cells[0], loan[2]) == (borrower.id, f"{lender.id} of alice")
    assert cpulist.parse(loan[1]) <= lender.cpus


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_a_waiting_and_a_borrowing_job_can_be_found_on_the_page(pool, tmp_path):
    with node.policy(pool["node2"], lend_cpus="local"):
        waiter, borrower = pool.probe(on="node1"), pool.probe(on="node2", user="bob")
        borrower.run(BUSY.format(2))
        (loan,) = pool.wait(lambda: node.listed(borrower)["borrowed_cpus"][:1], "a loan")
        waiter.run(BUSY.format(3))
        pool.play("report", corepin_output_dir=str(tmp_path))
        pool.clear()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "corepin-report.html").as_uri())
        page.click("#summary .panel:has-text('waiting for a CPU') b a")
        expect(page.locator("#jobs tr", has_text="alice")).to_contain_text([f"{waiter.id}alicenode1"])
        expect(page.locator("#jobs tr", has_text="alice")).to_contain_text("waits for")
        page.click("text=lent to 1 job")
        expect(page.locator("#jobs td:first-child")).to_have_text([borrower.id])
        assert page.get_attribute(".core .lent", "title") == f"CPU {loan}\nlent to {borrower.id} of bob"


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
    assert "Restart needed: slot CPUs" in failures
    assert "Pinning service: corepin: the service does not answer" in failures
    assert not list(tmp_path.iterdir())
