"""A site's own configuration, and input that must be refused."""

from lab import node

SITE_WRAPPER = '#!/bin/sh\nSEEN_BY_SITE=$COREPIN_CPUS exec "$@"\n'
SITE_CONFIG = """
USER_JOB_WRAPPER = /opt/site-wrapper
Rack = 7
STARTD_ATTRS = Rack
NUM_CPUS = 3 * $(DETECTED_CPUS)
"""


def test_the_sites_wrapper_attributes_and_capacity_are_kept(pool):
    host = pool["node2"]
    host.write("/opt/site-wrapper", SITE_WRAPPER, mode="755")
    with node.site_file(host, "99-site.conf", SITE_CONFIG):
        host.run(f"rm {node.CONFIG}")
        pool.restart_startd(host)
        output = pool.play(limit=host).output
        job = pool.probe(on=host, cpus=3)
        ad = pool.slots(host)[0]
        host.run(f"mv /opt/site-wrapper /opt/moved && sed -i s/site-wrapper/moved/ {node.CONFIG_DIR}/99-site.conf")
        assert not pool.play(limit=host, check=True).changed["node2"], "a new path needs no run"

    assert (ad["TotalCpus"], ad["Rack"], ad["CpuAffinityMode"]) == (3 * ad["DetectedCpus"], 7, "wrapper")
    assert "needs a restart to change" not in output
    assert len(job.cpus) == 1
    assert job.env["SEEN_BY_SITE"] == job.env["COREPIN_CPUS"]


def test_the_sites_own_pinning_and_slots_need_not_leave_its_last_file(pool):
    host = pool["node2"]
    host.run(f"rm {node.CONFIG}")
    node.site_startd(pool, host, "ASSIGN_CPU_AFFINITY = True\nuse feature : PartitionableSlot(1)\n", node.LOCAL)
    variables = {"execute_node_slots": "static", "execute_node_whole_machine": "off"}
    output = pool.play(limit=host, execute_node_restart="peaceful", **variables).output
    job = pool.probe(on=host, requirements="SlotID == 2")

    assert f"ASSIGN_CPU_AFFINITY is set to 'True' in {node.LOCAL}, line 1" in output.partition("Notes:")[2]
    assert host.run("condor_config_val -startd ASSIGN_CPU_AFFINITY").stdout == "False\n"
    assert (job.cpus, job.env["COREPIN_CPUS"]) == ({0}, "0"), "HTCondor would give the second slot CPU 1"


def test_refusals_name_the_cause_and_change_nothing(pool):
    overruled = pool["node1"]
    pool.manager.run("mv /usr/bin/condor_config_val /root")
    overruled.write("/opt/last-word", "# ours\nASSIGN_CPU_AFFINITY = True\n")
    with node.site_file(overruled, node.LOCAL, "LOCAL_CONFIG_FILE = $(LOCAL_CONFIG_FILE) /opt/last-word\n"):
        before = [node.files(host) for host in pool.hosts.values()]
        result = pool.play(
            limit="all",
            may_fail=True,
            corepin_hosts="all",
            execute_node_cgroup_memory_policy=node.per_host(manager="hard", node1="hard", node2="soft"),
        )
        after = [node.files(host) for host in pool.hosts.values()]
    pool.manager.run("mv /root/condor_config_val /usr/bin")

    assert result.rc
    assert "ASSIGN_CPU_AFFINITY is set to 'True' in /opt/last-word, line 2" in result.output
    assert "execute_node_cgroup_memory_policy = 'soft': HTCondor would silently set no limit" in result.output
    assert "HTCondor is not installed" in result.output
    assert after == before
    assert not pool.manager.infra.package("hwloc-nox").is_installed


def test_a_package_that_cannot_be_installed_is_not_owed_for_ever(pool):
    host = pool["node1"]
    with node.broken(host, "/usr/bin/lstopo-no-graphics", 'rm "$0"'):
        output = pool.play(limit=host).output

    assert "1 unchanged" in output
    assert "Carry out the plan" not in output


def test_health_warns_when_another_tool_has_resized_the_node(pool):
    host = pool["node1"]
    node.site_startd(pool, host, "NUM_CPUS = 640\n", node.LOCAL)
    health = host.run("corepin health", check=False)

    assert (health.rc, "the startd offers 640 slot CPUs" in health.stdout) == (1, True)
