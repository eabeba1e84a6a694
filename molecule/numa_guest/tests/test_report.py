"""From a job that is really split, through the playbook, to the page in a browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from lab import node
from plugins.module_utils import cpulist

REMOTE_MEMORY = "numactl --membind {} sh -c 'head -c 20M /dev/zero | tail -c 20M | sleep 600' > /dev/null 2>&1 &"


@pytest.mark.test_all("further tests in the guest")
def test_a_split_job_is_counted_and_shown_and_remote_memory_is_named(pool, guest, tmp_path):
    first, _ = pool.probes(2, cpus=6)  # Only smaller jobs are moved, so these leave no room for the next.
    first.run(REMOTE_MEMORY.format(1 - min(first.cpus) // 8))
    split = pool.probe(cpus=4, user="bob")
    pool.wait(lambda: pool.slots()[0].get("CpuSplitJobs") == 1, "the slot's count")
    assert "of its memory on other NUMA nodes" in guest.run(f"corepin status {first.id}").stdout

    node.set_patience(guest, node.USUAL_PATIENCE)
    pool.play("report", corepin_output_dir=str(tmp_path))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "corepin-report.html").as_uri())
        expect(page.locator("#summary .panel").first).to_have_text("66%Jobs well placed2 of 3, 1 split")
        expect(page.locator("#attention h3")).to_have_text(["Split jobs 1 job on 1 node"])
        page.fill("#search", "bob")
        cells = page.locator("#jobs td").all_inner_texts()

    assert (cells[0], cells[2]) == (split.id, "guest")
    assert cells[5:] == [f"CPUs {cpulist.render(split.cpus)}", "NUMA nodes 0-1", "0.1 GiB", "cpuset", "split"]
