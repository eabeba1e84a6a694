"""From the last release to this one, under running jobs."""

import re
from pathlib import Path

import pytest

from lab import node, release
from plugins.module_utils import paths
from plugins.plugin_utils import programs

*EARLIER, LAST = release.COMMITS
OLDER = pytest.mark.test_all("older releases of ours and of Ansible")
SITE_WRAPPER = '#!/bin/sh\nSITE_WRAPPER=ran exec "$@"\n'


@pytest.mark.parametrize("version", [*(pytest.param(each, marks=OLDER) for each in EARLIER), LAST])
def test_jobs_keep_their_cpus_and_a_waiting_starter_starts_its_job(pool, tmp_path, monkeypatch, version):
    host, variables = pool["node1"], {"execute_node_exempt_users": "carol", "execute_node_allow_opt_out": True}
    host.write("/opt/site-wrapper", SITE_WRAPPER, mode="755")
    with node.site_file(host, "50-site", "USER_JOB_WRAPPER = /opt/site-wrapper\n"):
        pool.play("remove", limit=host)
        with monkeypatch.context() as old:
            old.setenv("ANSIBLE_COLLECTIONS_PATH", release.install(version, tmp_path))
            pool.play(limit=host, **variables)
        assert paths.SECOND_START not in host.read(node.CONFIG)
        running = pool.probe(on=host)
        before = host.run("corepin status --json" + " --quick" * (version != "0.1.1")).json()

        with node.waiting_starter(pool, host) as slow_start:
            # The new service reads the old policy before a run has replaced that.
            host.write(f"{paths.COMMAND}.new", programs.command("/usr/bin/python3"), mode="755")
            host.run(f"mv {paths.COMMAND}.new {paths.COMMAND} && systemctl restart corepin.service")
            assert before["jobs"][0].items() <= node.listed(running).items()
            if version != "0.1.1":  # a starter reads the old configuration beside the new programs
                host.write(paths.DOCKER, programs.docker("/usr/bin/docker", "/usr/bin"), mode="755")
                host.run("condor_config_val -subsystem STARTER USER_JOB_WRAPPER")
            assert "needs a restart" not in pool.play(limit=host, **variables).output
        (late,) = pool.started([slow_start])

        assert before["jobs"][0].items() <= node.listed(running).items()
        assert (running.cpus_now(), len(late.cpus), late.cpus & running.cpus) == (running.cpus, 1, set())
        assert version == "0.1.1" or late.env["SITE_WRAPPER"] == "ran"
        assert [(ad["ExitCode"], ad["NumShadowStarts"]) for ad in pool.finish(running, late)] == [(0, 1)] * 2
        assert not pool.play(limit=host, **variables).changed["node1"]
        helpers = set(host.run(f"ls -d {paths.HELPERS}/*").stdout.split())
        assert helpers == {*paths.HELPER_FILES, f"{paths.HELPERS}/python3"}


def test_an_upgrade_under_a_stream_of_starting_jobs_loses_none(pool, tmp_path, monkeypatch):
    def ended():
        return len(pool.access_point.run(f"condor_history {cluster} -af ProcId").stdout.split())

    host = pool["node1"]
    node.site_startd(pool, host, "NUM_CPUS = 4 * $(DETECTED_CPUS)\nCLAIM_WORKLIFE = 1200\n")
    with monkeypatch.context() as old:
        old.setenv("ANSIBLE_COLLECTIONS_PATH", release.install(LAST, tmp_path))
        pool.play(limit=host)
    ids = pool.submit({"executable": "/bin/true", "transfer_executable": False}, on=host, count=1000)
    cluster = ids[0].partition(".")[0]
    before = pool.wait(ended, "the first jobs to end")
    pool.play(limit=host)
    during = ended()
    pool.wait(lambda: ended() > during + 20, "the jobs that were starting meanwhile to end")
    ads = pool.history(cluster).values()

    assert during > before
    assert {(ad["ExitCode"], ad["NumShadowStarts"]) for ad in ads} == {(0, 1)}
    assert "env" not in host.run(f"ls {paths.HELPERS}").stdout.split()


def test_the_submit_files_of_the_last_release_are_accepted(pool, tmp_path):
    old = Path(release.install(LAST, tmp_path), "ansible_collections/corepin/htcondor")
    files = {
        path.name: re.sub(r"(?m)^executable *=.*", "executable = /bin/true", path.read_text())
        for path in old.glob("examples/submit/*.sub")
    }
    submit = "condor_submit -disable -dry-run - -"
    ads = {name: pool.access_point.run(submit, user="alice", stdin=text).stdout for name, text in files.items()}

    assert "CpuMaxSockets=2" in ads["sockets.sub"]
    assert "RequiresWholeMachine=true" in ads["whole_machine.sub"]
    assert 'CpuPlacement="shared"' in ads["shared.sub"]
