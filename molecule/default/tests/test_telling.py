"""What a node tells: its metrics, its health, its slots' counts, and why a job is slow."""

import json
import re

import pytest

from lab import node, probe
from plugins.module_utils import paths

COUNTS = ("CpuPinnedJobs", "CpuUnpinnedJobs", "CpuSplitJobs", "CpuFreeInOneNode")
TEXTFILES = "/var/lib/node exporter"


def health(host):
    result = host.run("corepin health", user="bob", check=False)
    (line,) = result.stdout.splitlines()
    return result.rc, line


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_the_counts_reach_the_collector_by_themselves_and_remove_takes_them_and_the_metrics_away(pool):
    def counts():
        return {tuple(ad.get(name) for name in COUNTS) for ad in pool.slots(host)}

    host = pool["node1"]
    cpus, file = pool.slots(host)[0]["DetectedCpus"], f"{TEXTFILES}/{paths.METRICS_NAME}"
    host.write(f"{node.CONFIG_DIR}/50-site", "UPDATE_INTERVAL = 3000\n")
    pool.play(limit=host, execute_node_metrics_dir=f" {TEXTFILES}/ ", execute_node_push_counts=True)
    host.run("condor_reconfig")
    job = pool.probe(on=host)
    pool.wait(lambda: counts() == {(1, 0, 0, cpus - 1)}, "the counts in every slot")
    pool.wait(lambda: 'held_by="mask"} 1' in host.run(f"cat '{file}'", user="bob", check=False).stdout, "the metrics")

    with node.service_stopped(host):
        pool.wait(lambda: counts() == {(None,) * 4}, "the counts of a stopped service to lapse")
    pool.wait(lambda: counts() == {(1, 0, 0, cpus - 1)}, "the counts to return")
    pool.play("remove", limit=host)

    pool.wait(lambda: not any(name in ad for ad in pool.slots(host) for name in COUNTS), "the counts to go")
    pool.wait(lambda: host.run("pgrep -f 'corepin/[a]ttributes'", check=False).rc, "our cron job to end")
    assert host.run(f"ls -A '{TEXTFILES}'").stdout == ""
    assert pool.finish(job)[0]["NumJobStarts"] == 1


def test_by_default_the_counts_reach_only_the_startd(pool):
    def wait_for_count(count):
        ask = 'condor_status -direct "$(head -n 1 /var/log/condor/.startd_address)" -af CpuPinnedJobs'
        pool.wait(lambda: host.run(ask).stdout.startswith(f"{count}\n"), f"a count of {count} in the startd")

    host, pushes = pool["node1"], "/srv/probes/pushes"
    pool.wait(lambda: pool.slots(host)[0].get("CpuPinningReady"), "the last fault to have been pushed")
    host.run(f"install -m 666 /dev/null {pushes}")
    with node.broken(
        host, "/usr/bin/condor_update_machine_ad", f"""printf '#!/bin/sh\\necho >> {pushes}\\n' > "$0" """
    ):
        job = pool.probe(on=host)
        wait_for_count(1)
        pool.finish(job)
        wait_for_count(0)  # The cron job hands this ad on only after any push of the one before.
        assert host.read(pushes) == ""

        with node.policy(host, push_counts=True):
            pool.wait(lambda: host.read(pushes), "a push, where the site wants them")


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_health_fails_whenever_jobs_would_start_unpinned_or_we_have_closed_the_node(pool):
    host = pool["node1"]
    pool.wait(lambda: health(host) == (0, "COREPIN OK - new jobs are pinned | pinned=0 unpinned=0 split=0"), "a poll")
    for path, damage, words in [
        (node.CONFIG, 'rm "$0"', f"{node.CONFIG} is gone"),
        (node.CONFIG, 'truncate --size 0 "$0"', "starters do not use our wrapper"),
        (node.CONFIG, 'echo EXECUTE = /srv >> "$0"', "EXECUTE has become /srv"),
        (paths.WRAPPER, 'truncate --size 2000 "$0"', "does not work"),
        (paths.POLICY, 'rm "$0"', "jobs cannot be pinned"),
    ]:
        with node.broken(host, path, damage):
            code, line = health(host)
        assert (code, words in line) == (2, True), line
    with node.site_file(host, "50-site", "USER_JOB_WRAPPER = /opt/gone\n"):
        assert health(host)[0] == 2
    with node.service_stopped(host):
        assert health(host)[0] == 2
    with node.site_file(host, "50-site", "START = False\n"):
        host.run("condor_reconfig -daemon startd")
        closed = (1, "COREPIN WARNING - the node takes no jobs, since the site's START is false")
        pool.wait(lambda: health(host) == closed, "health to name the closed node")
    host.run("condor_off -fast -daemon startd")
    pool.wait(lambda: health(host) == (2, "COREPIN CRITICAL - no startd runs"), "health to miss the startd")
    with pool.fresh_ads(host):
        host.run("condor_on -daemon startd")

    pool.probe(on=host)
    pool.play(limit=host, execute_node_oversubscription=2, execute_node_restart="peaceful", execute_node_restart_wait=1)
    assert health(host)[0] == 1
    host.run("systemctl kill --signal KILL corepin-restart; systemctl stop corepin-restart")
    assert health(host)[0] == 2


def test_the_metrics_status_and_the_report_say_what_health_says(pool, tmp_path):
    def wait_for_metrics(*lines):
        pool.wait(lambda: set(lines) <= set(host.run(f"cat {file}", check=False).stdout.splitlines()), f"{lines}")

    host, file = pool["node1"], f"/opt/textfiles/{paths.METRICS_NAME}"
    variables = {"execute_node_on_pin_failure": "refuse", "execute_node_metrics_dir": "/opt/textfiles"}
    pool.play(limit=host, **variables)
    wait_for_metrics("corepin_up 1", "corepin_health 0")

    cause = f"jobs cannot be pinned: {paths.WRAPPER} does not work: No such file or directory"
    with node.broken(host, paths.WRAPPER, 'rm "$0"'):
        assert health(host) == (2, f"COREPIN CRITICAL - {cause}")
        assert host.run("corepin status", user="bob").stdout.startswith(f"CRITICAL: {cause}\n")
        pool.play("report", limit=host, corepin_output_dir=str(tmp_path), **variables)
        wait_for_metrics("corepin_up 0", "corepin_health 2", 'corepin_problem{code="fault",level="critical"} 1')
    findings = json.loads((tmp_path / "corepin-report.json").read_text())["findings"]
    assert [each["message"] for each in findings if each["kind"] == "service"] == [cause]

    # The lab's containers have no cpusets to give.
    pool.wait(lambda: pool.slots(host)[0].get("CpuPinningReady"), "the node to open")
    pool.probe(on=host)
    with node.policy(host, expects_cpusets=True):
        wait_for_metrics("corepin_up 1", "corepin_health 1", 'corepin_problem{code="masks",level="warning"} 1')
    with node.service_stopped(host):
        wait_for_metrics("corepin_up 0", "corepin_health 2")


def test_the_plan_warns_of_numad(pool):
    host = pool["node1"]
    host.run("cp /bin/sleep /opt/numad && systemd-run --unit numad --collect /opt/numad 60")
    output = pool.play("plan", limit=host).output
    host.run("systemctl stop numad")

    assert "numad runs on this node" in output


def test_a_user_learns_why_a_job_is_slow(pool):
    job = pool.probe()
    job.run(probe.BUSY.format(3))
    sentence, _, header, row = job.host.run(f"corepin status {job.id}", user="alice").stdout.splitlines()
    as_another = job.host.run(f"corepin status --json --quick {job.id}", user="bob").json()
    job.host.run("pkill --full 'done [b]usy'")

    assert re.match(rf"Job {job.id} (keeps its 1 CPU full|wants more CPUs than|waits for its own CPUs)", sentence)
    assert as_another["jobs"][0]["user"] == "alice", "the startd lets everybody read that"
    assert header.split()[-4:] == ["USED", "WAITING", "THREADS", "REMOTE"]
    assert float(row.split()[8]) > float(row.split()[7])
    assert "no job 999.0 runs on this node" in job.host.run("corepin status 999.0", check=False).stderr
