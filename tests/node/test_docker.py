"""Our stand-in for `docker`, with the real service. The site's program here only prints its arguments."""

import json
import subprocess

import pytest

from lab.mock_node import NOBODY, PYTHON, install
from plugins.module_utils.service.assign.instructions import MORE_RANKS_THAN_CORES
from plugins.plugin_utils import programs

ID = "c0ffee" * 10 + "abcd"
SITE_DOCKER = f"""#!{PYTHON}
import json, os, sys
if sys.argv[1] == "inspect":
    sys.exit(print("{ID}"))
if "--cpuset-cpus" in str(sys.argv) and "COMPLAINT" in os.environ:
    sys.exit(os.environ["COMPLAINT"])
print(json.dumps(sys.argv[1:]))
"""
BEFORE = ["create", "--name", "HTCJob1", "-e", "OMP_NUM_THREADS=4", "-e", "ODD=a  b\n* --user"]
AFTER = ["--workdir", "/a b", "--user", f"{NOBODY}:{NOBODY}", "box", "prog", "", "--workdir", "--user", "0"]


def call(command, environment, user=None):
    done = subprocess.run(command, env=environment, capture_output=True, text=True, user=user, cwd="/")
    return done.returncode, json.loads(done.stdout or "null"), done.stderr


@pytest.fixture
def node(make_node):
    return make_node(oversubscription=2, thread_variables=["OMP_NUM_THREADS", "MKL_NUM_THREADS"])


@pytest.fixture
def docker(node, public_dir):
    corepin = install(public_dir / "ask", f'#!/bin/sh\nshift\nexec {node.command} docker --socket {node.socket} "$@"\n')
    site = install(public_dir / "site docker", SITE_DOCKER)
    return install(public_dir / "docker", programs.docker(site, "/no/htcondor", corepin))


def test_a_container_gets_its_cpus_and_variables_and_the_rest_arrives_unchanged(node, docker):
    starter = node.starter(cpus=4)
    ours = ["--cpuset-cpus=0-1", "--env=COREPIN_CPUS=0-1", "--env=COREPIN_NUMA_NODES=0", "--env=COREPIN_THREADS=1"]
    ours += [f"--env={name}={value}" for name, value in MORE_RANKS_THAN_CORES.items()]

    assert starter.call(call, [docker, *BEFORE, *AFTER], {}) == (
        0,
        [*BEFORE, *ours, "--env=OMP_NUM_THREADS=2", *AFTER],
        "",
    )
    assert starter.call(call, [docker, "start", "-a", "HTCJob1"], {}) == (0, ["start", "-a", "HTCJob1"], "")
    assert [(job["user"], job["cpus"], job["method"]) for job in node.status()["jobs"]] == [
        ("nobody", [0, 1], "cpuset")
    ]
    assert json.loads((node.claims / f"{starter.pid}.json").read_text())["container"] == ID
    starter.end()
    assert node.status()["jobs"] == []


@pytest.mark.parametrize("damage", ["rm socket", "rm corepin", "truncate --size 900 corepin", "ln -sf /bin/false ask"])
def test_whatever_of_ours_is_broken_the_container_is_made_as_the_starter_asked(node, docker, public_dir, damage):
    subprocess.run(damage.split(), cwd=public_dir, check=True)

    assert node.starter().call(call, [docker, *BEFORE, *AFTER], {}) == (0, [*BEFORE, *AFTER], "")


def test_cpus_that_docker_refuses_are_left_out_and_its_other_errors_are_passed_on(node, docker):
    refused, failed = (
        node.starter().call(call, [docker, *BEFORE, *AFTER], {"COMPLAINT": complaint})
        for complaint in ("Requested CPUs are not available", "No such image")
    )

    assert (refused, failed) == ((0, [*BEFORE, *AFTER], ""), (1, None, "No such image\n"))


def test_an_exempt_users_container_is_left_alone(node, docker):
    node.set_policy(exempt_users=["nobody"])

    assert node.starter().call(call, [docker, *BEFORE, *AFTER], {})[1] == [*BEFORE, *AFTER]


def test_a_job_cannot_ask_for_a_containers_claim(node):
    request = ["/bin/sh", "-c", f"echo container 1 | nc -U {node.socket}", "--user", "1"]

    assert not node.starter().launch(*request, wrapped=False, PATH="/usr/bin")
    assert not [job for job in node.status()["jobs"] if job["cpus"]]


@pytest.mark.parametrize("folder", [".", "user"])
def test_the_placement_goes_to_the_starter(node, docker, folder):
    starter = node.starter().listen(folder=folder)
    starter.call(call, [docker, *BEFORE, *AFTER], {})

    assert starter.history["ChirpPinnedCpus"] == "0"
