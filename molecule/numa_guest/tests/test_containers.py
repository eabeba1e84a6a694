"""Jobs under a real Docker daemon and real Apptainer. tests/node/test_docker.py has more faults."""

import pytest

from lab import node, probe
from plugins.module_utils import cpulist, paths

NODES = [frozenset(range(8)), frozenset(range(8, 16))]
APPTAINER = "/srv/apptainer/bin/apptainer"
# The address stands in for Docker's bridge, on which the starter takes a job's attributes.
START_DOCKER = """
ip address replace 172.17.0.1/32 dev lo && systemctl start docker
docker image inspect box > /dev/null 2>&1 || tar -C /srv/busybox -c . | docker import - box
"""
SITE_DOCKER = (
    '#!/bin/sh\n[ "$1" != create ] || { shift; set -- create --env=BY_PROGRAM=1 "$@"; }\nexec /usr/bin/docker "$@"\n'
)
DOCKER_SITE = """
DOCKER = /opt/site-docker
DOCKER_EXTRA_ARGUMENTS = --env=BY_ARGUMENTS=1 --volume=/srv/probes:/srv/probes
DOCKER_PERFORM_TEST = false
DOCKER_TRUST_LOCAL_IMAGES = true
"""
APPTAINER_SITE = f"""
SINGULARITY = {APPTAINER}
SINGULARITY_RUN_TEST_BEFORE_JOB = false
SINGULARITY_BIND_EXPR = "/srv/probes"
"""
IN_DOCKER = {"universe": "docker", "docker_image": "box:latest", "docker_network_type": "none"}
SOCKET_AWARE = {"cpus": 4, "+CpuMaxSockets": 1}


def offer(pool, guest, site, attribute):
    guest.write(f"{node.CONFIG_DIR}/50-site", site)
    guest.run("condor_reconfig -daemon startd")
    pool.wait(lambda: pool.slots()[0].get(attribute), attribute)


def assert_told(job):
    told = (job.env["COREPIN_CPUS"], job.env["COREPIN_NUMA_NODES"], job.env["COREPIN_THREADS"])
    assert (len(job.cpus), *told) == (4, cpulist.render(job.cpus), str(min(job.cpus) // 8), "2")
    assert not [name for name in job.env if "AssignedMemory" in name and "ENV_" in name]


@pytest.fixture
def docker(pool, guest):
    guest.run(START_DOCKER)
    guest.write("/opt/site-docker", SITE_DOCKER, mode="755")
    offer(pool, guest, DOCKER_SITE, "HasDocker")
    yield
    pool.clear()
    guest.run("systemctl stop docker.socket docker containerd")


@pytest.mark.test_all("further tests in the guest")
def test_docker_jobs_are_pinned_told_moved_and_lent_to_and_outlive_our_faults(pool, guest, docker):
    shaped = pool.probe(
        universe="container", container_image="docker://box:latest", docker_network_type="none", **SOCKET_AWARE
    )
    assert_told(shaped)
    assert (shaped.env["BY_PROGRAM"], shaped.env["BY_ARGUMENTS"]) == ("1", "1")
    with node.policy(guest, fill="pack"):
        filler = pool.probe(cpus=4, **{"+CpuPlacement": '"fixed"'})
        job = pool.probe(user="bob", **IN_DOCKER).seen_from_outside()
    (home,) = (cpus for cpus in NODES if job.cpus <= cpus)
    assert cpulist.parse(job.run(probe.WIDEST_MASK).stdout) == job.cpus
    assert {"user": "bob", "cpus": sorted(job.cpus), "method": "cpuset"}.items() <= node.listed(job).items()
    (ad,) = pool.finish(shaped)
    assert (ad["ChirpPinStatus"], cpulist.parse(ad["ChirpPinnedCpus"])) == ("cpuset", shaped.cpus)
    pool.wait(lambda: not node.listed(shaped), "its claim to end")

    with node.policy(guest, lend_cpus="local"):
        large = pool.probe(cpus=8)
        moved = job.cpus_now()
        assert (large.cpus, len(moved), moved & (home | filler.cpus)) == (home, 1, set())
        job.run(probe.BUSY.format(2))
        pool.wait(lambda: job.cpus_now() > moved, "a loan")
        pool.wait(
            lambda: guest.run(f"grep -E 'borrowed_seconds.: [1-9]' {paths.CLAIMS}/*", check=False).stdout, "a tally"
        )
        guest.run("pkill --full 'done [b]usy'")
    pool.finish(large, filler)

    with node.policy(guest, confine="numa_node", memory_binding="bind"):
        sharing = pool.probe(**IN_DOCKER)
    assert (sharing.cpus in NODES, sharing.mems) == (True, {min(sharing.cpus) // 8})

    with node.service_stopped(guest):
        unpinned = pool.probe(**IN_DOCKER)
    assert (len(unpinned.cpus), unpinned.env["BY_PROGRAM"]) == (16, "1")
    ads = pool.finish(job, unpinned)
    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in ads] == [(0, 1)] * 2
    assert (ads[0]["ChirpMoves"], ads[0]["ChirpPeakThreads"] >= 2, ads[0]["ChirpCpusBorrowed"] > 0) == (1, True, True)
    assert "moved to other CPUs once" in pool.explanation(job)


@pytest.mark.micromamba
def test_an_apptainer_job_is_told_its_cpus_and_a_login_stays_on_them(pool, guest):
    offer(pool, guest, APPTAINER_SITE, "HasSingularity")
    in_apptainer = {"universe": "container", "container_image": "/srv/busybox", "transfer_container": False}
    job = pool.probe(**in_apptainer, **SOCKET_AWARE)
    assert_told(job)
    assert "APPTAINER_CONTAINER" in job.env

    # The login reports its mask at once, and again when the test has let it try to widen that.
    script = (
        "grep Cpus_allowed_list /proc/self/status | cut -f 2 > /srv/probes/first;"
        f" until [ -e /srv/probes/go ]; do sleep 1; done; {probe.WIDEST_MASK} > /srv/probes/last; exit"
    )
    guest.run("rm -f /srv/probes/first /srv/probes/last /srv/probes/go")
    guest.write("/srv/probes/login", f"{script}\n")
    login = f"(cat /srv/probes/login; sleep 600) | condor_ssh_to_job -auto-retry {job.id}"
    guest.run(f"setsid sh -c '{login}' > /srv/probes/login.out 2>&1 &", user="alice")

    def report(name):
        return pool.wait(lambda: guest.run(f"cat /srv/probes/{name}", check=False).stdout, f"the login's {name} mask")

    assert cpulist.parse(report("first")) == job.cpus
    node.status(guest)  # a poll
    guest.run("touch /srv/probes/go")
    assert cpulist.parse(report("last")) == job.cpus
    guest.run("pkill --full 'sleep [6]00'")

    with node.policy(guest, confine="numa_node"):
        sharing = pool.probe(**in_apptainer)
    assert (sharing.cpus in NODES, sharing.env["COREPIN_CPUS"]) == (True, cpulist.render(sharing.cpus))
