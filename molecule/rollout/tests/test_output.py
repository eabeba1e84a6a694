"""What the playbooks print and render, with Ansible's default callback."""

import subprocess

import pytest

from lab import node
from plugins.module_utils import paths

# What a shipping tool does after it has put the files in place.
AFTER_SHIPPING = "systemctl enable --now corepin.socket corepin.service && systemctl reload condor"


@pytest.mark.test_all("further kinds of restart and removal")
def test_a_first_run_with_restarts_takes_at_most_100_lines_and_ends_with_a_summary(pool):
    pool.play("remove", limit="all")
    variables = {"execute_node_oversubscription": 2, "execute_node_restart": "peaceful", "corepin_batch": None}
    lines = pool.play(limit="all", **variables).output.splitlines()

    assert len(lines) <= 100, "\n".join(lines)
    assert "Execute nodes: 2 changed." in lines[-13:]


@pytest.mark.test_all("further kinds of restart and removal")
def test_tags_part_the_change_from_the_restart(pool):
    host, variables = pool["node1"], {"execute_node_oversubscription": 2, "execute_node_restart": "peaceful"}
    seen = []
    for flags in (["--tags", "restart"], ["--skip-tags", "restart"], ["--tags", "restart"]):
        pool.play(limit=host, flags=flags, **variables)
        seen.append(("NUM_CPUS" in host.read(node.CONFIG), node.status(host)["oversubscription"]))

    assert seen == [(False, 1), (True, 1), (True, 2)]


@pytest.mark.test_all("further kinds of restart and removal")
def test_rendered_files_that_another_tool_ships_pin_jobs_and_show_no_drift(pool, tmp_path):
    host, variables = pool["node1"], {"corepin_output_dir": str(tmp_path), "execute_node_make_room": True}
    pool.play("remove", limit=host)
    before = node.files(host)
    pool.play("render", limit=host, **variables)
    assert node.files(host) == before

    tree = subprocess.check_output(["tar", "-C", tmp_path / "corepin-files/node1", "-c", "etc", "usr"])
    host.run(f"tar -C / -x --no-overwrite-dir && {AFTER_SHIPPING}", stdin=tree)
    host.run("corepin check --wait 60")
    job = pool.probe(on=host)

    assert (len(job.cpus), '"make_room": true' in host.read(paths.POLICY)) == (1, True)
    pool.wait(lambda: "CorepinConfig" in pool.slots(host)[0], "the reconfig")
    pool.play("report", limit=host, corepin_fail_on_drift=True, **variables)


def test_a_diff_shows_every_text_file_and_names_the_archive_on_a_line_of_its_own(pool):
    host = pool["node1"]
    host.run(f"echo '# an edit' | tee -a {paths.SERVICE_UNIT} {paths.DOCKER}; chmod 700 {paths.COMMAND}")
    lines = pool.play(limit=host, check=True, diff=True).output.splitlines()
    host.run(f"chmod 755 {paths.COMMAND}")

    assert {f"write {paths.COMMAND}", f"+++ after: {paths.SERVICE_UNIT}", f"+++ after: {paths.DOCKER}"} <= set(lines)
    assert lines.count("-# an edit") == 2
