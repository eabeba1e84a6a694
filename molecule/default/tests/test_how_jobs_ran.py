"""`corepin explain` and `corepin jobs` on an access point, and the manual's policy for greedy jobs."""

import re
from pathlib import Path

import pytest

from lab import node
from lab.pool import HELD, IDLE, RUNNING
from lab.probe import BUSY
from plugins.module_utils import paths

MANUAL = Path(__file__).parents[3] / "docs" / "monitoring.md"
POLICY = re.search(r"```\n(GREEDY_GRACE.*?)```", MANUAL.read_text(), re.DOTALL)[1]
SOON = "GREEDY_GRACE = 12\nPERIODIC_EXPR_INTERVAL = 1\nSHADOW_QUEUE_UPDATE_INTERVAL = 1\n"
TO_THE_SCHEDD = "SECMAN: command 1112 QMGMT_WRITE_CMD"
OFTEN = "STARTER_INITIAL_UPDATE_INTERVAL = 1\nSTARTER_UPDATE_INTERVAL = 1\n"


def test_a_greedy_job_is_held_and_a_user_learns_what_to_ask_for(pool):
    def corepin(words, check=True):
        return pool.access_point.run(f"corepin {words}", user="bob", check=check)

    pool.access_point.write(f"{node.CONFIG_DIR}/50-site", POLICY + SOON)
    pool.access_point.run("condor_reconfig")
    for host in pool.nodes:
        host.write(f"{node.CONFIG_DIR}/50-site", OFTEN)
    idle = pool.probe(on="node1", cpus=2, user="bob")
    greedy = pool.probe(on="node2", user="bob")
    greedy.run(BUSY.format(6))

    reason = pool.reaches(greedy.id, HELD)["HoldReason"]
    assert re.fullmatch(rf"The job wanted [3-6] CPUs and had 1\. See: corepin explain {greedy.id}", reason)
    assert re.search(r"is held\..*so it waited for [2-5]\.\d\.", pool.explanation(greedy), re.DOTALL)
    assert pool.queue(idle.id)[idle.id]["JobStatus"] == RUNNING
    assert "It has run for" in pool.explanation(idle)

    pool.access_point.run(f"condor_rm {greedy.id}")
    node.wait_for_figures(pool, idle, 10)
    pool.finish(idle)
    pool.finished([greedy.id])
    assert pool.explanation(idle).endswith("request_cpus = 1\n")
    groups = corepin("jobs --user bob --since 2020-01-01 --by ClusterId --sort waited --json").json()["groups"]
    figures = {f"{group['group']['ClusterId']}.0": group for group in groups}
    assert figures[greedy.id]["waited_core_hours"] > figures[greedy.id]["wasted_core_hours"]
    assert (figures[idle.id]["asked"], figures[idle.id]["suggested"]) == (2, 1)
    assert "there is no job 99999.0" in corepin("explain 99999.0", check=False).stderr


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_the_figures_cost_the_schedd_no_message_and_no_autocluster(pool):
    def messages(job):
        return pool.access_point.run(f"grep -F '({job.id})' /var/log/condor/ShadowLog").stdout.count(TO_THE_SCHEDD)

    stock, ours = pool.nodes
    pool.play("remove", limit=stock)
    pool.access_point.write(f"{node.CONFIG_DIR}/50-site", "SHADOW_DEBUG = D_SECURITY\nMAX_SHADOW_LOG = 1 Gb\n")
    plain = pool.probe(on=stock)
    calm, busy = pool.probes(2, on=ours)
    busy.run(BUSY.format(2))
    node.wait_for_figures(pool, busy, 20)
    pool.access_point.run("condor_qedit -constraint true Requirements false && condor_vacate_job -all")
    ads = {job: pool.reaches(job.id, IDLE) for job in (plain, calm, busy)}
    pool.wait(lambda: pool.access_point.run("pgrep condor_shadow", check=False).rc, "the shadows to end")

    assert ads[calm]["ChirpCpusWanted"] < 1 < ads[busy]["ChirpCpusWanted"]
    assert len(pool.autoclusters([calm.id, busy.id])) == 1
    assert 0 < messages(busy) == messages(plain)


@pytest.mark.test_all("rarer kinds of jobs, sites and modes")
def test_a_host_with_both_roles_keeps_the_command_while_either_needs_it(pool, tmp_path):
    def play(role, **variables):
        (tmp_path / "play.yml").write_text(f"- {{hosts: all, gather_facts: false, roles: [corepin.htcondor.{role}]}}")
        return pool.play(tmp_path / "play.yml", limit=host, **variables)

    host = pool["node1"]
    play("access_point", access_point_state="absent")
    host.run("corepin check")

    play("access_point")
    pool.play(limit=host, execute_node_affinity="none")
    host.run("corepin --version")
    assert not any(play("access_point").changed.values())
    host.run(f"rm {paths.COMMAND}")
    assert play("access_point", check=True, diff=True).changed == {host.name: 1}
    assert not host.infra.file(paths.COMMAND).exists
    play("access_point")
    host.run("corepin --version", user="alice")

    play("access_point", access_point_state="absent")
    assert not host.infra.file(paths.COMMAND).exists
