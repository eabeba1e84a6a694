"""Each link between the starter and the job is broken in turn. The job runs, waits or is held, and is never lost."""

from contextlib import ExitStack

import pytest

from lab import node
from lab.pool import HELD, IDLE
from plugins.module_utils import paths

PYTHON = "/usr/bin/python3"
# Each of these would keep a hold from happening, if it were not extended.
PATIENT_SITE = """
WANT_SUSPEND = True
MAXJOBRETIREMENTTIME = 100000
STARTD.WANT_HOLD = False
PREEMPT_VANILLA = False
"""


def site_wrapper(host, name):
    host.write(f"/opt/{name}", f'#!/bin/sh\nSITE_WRAPPER="{name}" exec "$@"\n', mode="755")
    return f"USER_JOB_WRAPPER = /opt/{name}\n"


def slot(pool, host):
    return pool.slots(host)[0]


def test_the_sites_wrapper_of_the_moment_runs_without_a_run_or_a_reconfig(pool):
    host, seen = pool["node1"], []
    evasion = {"environment": "_CONDOR_AssignedMemory=corepin:"}
    for file, prefix, name in [
        ("50-site", "", "added"),
        (node.LOCAL, "", "it's renamed"),
        ("zzz", "STARTER.", "prefixed"),
    ]:
        with node.site_file(host, file, prefix + site_wrapper(host, name)):
            seen.append(pool.probe(on=host, **evasion))
        pool.finish(seen[-1])
    seen.append(pool.probe(on=host))

    assert [job.env.get("SITE_WRAPPER") for job in seen] == ["added", "it's renamed", "prefixed", None]
    assert all(len(job.cpus) == 1 and "_CONDOR_AssignedMemory" not in job.env for job in seen)


def test_while_the_sites_wrapper_is_missing_the_node_takes_no_jobs(pool):
    host = pool["node1"]
    with node.site_file(host, "50-site", site_wrapper(host, "flaky")):
        with node.waiting_starter(pool, host) as id:
            host.run("rm /opt/flaky")
        pool.wait(lambda: "/opt/flaky, is missing" in slot(pool, host)["CorepinFault"], "the node to say why")
        pool.reaches(id, IDLE)
        assert slot(pool, host)["CorepinClosed"]
        site_wrapper(host, "flaky")
        (job,) = pool.started([id])

    assert (job.env["SITE_WRAPPER"], len(job.cpus)) == ("flaky", 1)
    assert [(ad["ExitCode"], ad["NumShadowStarts"]) for ad in pool.finish(job)] == [(0, 2)]


@pytest.mark.parametrize(
    ("path", "damage"),
    [
        (paths.WRAPPER, 'rm "$0"'),
        (paths.WRAPPER, 'truncate --size 2000 "$0"'),
        (paths.WRAPPER, 'chmod 700 "$0"'),
        (paths.HELPERS, 'rm -r "$0"'),
        (paths.SELF_TEST, 'truncate --size 700 "$0"'),
        (PYTHON, 'ln -sf /bin/false "$0"'),
    ],
)
def test_with_a_file_broken_a_job_starts_as_on_stock(pool, path, damage):
    host = pool["node1"]
    with node.site_file(host, "50-site", site_wrapper(host, "theirs")), node.broken(host, path, damage):
        job = pool.probe(on=host)

    assert (job.env["SITE_WRAPPER"], job.env.get("COREPIN_CPUS")) == ("theirs", None)
    assert [(ad["ExitCode"], ad["NumShadowStarts"]) for ad in pool.finish(job)] == [(0, 1)]


def test_without_python_jobs_run_unpinned_and_the_node_says_why(pool):
    host = pool["node1"]
    with ExitStack() as later:
        with node.waiting_starter(pool, host) as early:
            later.enter_context(node.broken(host, PYTHON, 'rm "$0"'))
        jobs = pool.started([early, *pool.submit_probes(on=host)])
        pool.wait(lambda: "python3, is missing" in slot(pool, host)["CorepinFault"], "the node to say why")

    assert [job.env.get("COREPIN_CPUS") for job in jobs] == [None, None]
    assert [(ad["ExitCode"], ad["NumShadowStarts"]) for ad in pool.finish(*jobs)] == [(0, 2), (0, 1)]


def test_without_python_a_node_that_refuses_keeps_jobs_in_the_queue(pool):
    host = pool["node1"]
    pool.play(limit=host, execute_node_on_pin_failure="refuse")
    pool.wait(lambda: slot(pool, host).get("CpuPinningReady"), "the node to open")
    with node.broken(host, PYTHON, 'rm "$0"'):
        # The startd must not notice before a starter has.
        with node.broken(host, paths.SELF_TEST, 'sed -i "s/^for_startd() {/& return;/" "$0"'):
            (id,) = pool.submit_probes(on=host)
            pool.wait(lambda: host.run("pgrep -fx 'sleep 15'", check=False).stdout, "a starter")
        pool.wait(lambda: slot(pool, host)["CorepinClosed"], "the node to close")
        pool.reaches(id, IDLE)
    (job,) = pool.started([id])
    (ad,) = pool.finish(job)

    assert (len(job.cpus), ad["ExitCode"], ad["NumShadowStarts"]) == (1, 0, 2)


def test_a_program_that_cannot_be_run_is_held_as_on_stock_and_runs_when_released(pool):
    ours, stock = pool.nodes
    programs = {"absent": None, "text": "echo\n"}
    for host in pool.nodes:
        host.run("rm -rf /opt/programs")
        for name, text in programs.items():
            if text:
                host.write(f"/opt/programs/{name}", text, mode="755")

    def submit_all(host):
        jobs = [{"executable": f"/opt/programs/{name}", "transfer_executable": False} for name in programs]
        return [id for job in jobs for id in pool.submit(job, on=host)]

    with node.site_file(ours, node.LOCAL, PATIENT_SITE), node.broken(stock, paths.WRAPPER, 'rm "$0"'):
        pool.play(limit=ours)
        ids = [submit_all(host) for host in pool.nodes]
        held, as_on_stock = ([pool.reaches(id, HELD) for id in each] for each in ids)
        ours.write("/opt/programs/absent", "#!/bin/sh\nsleep 16\n", mode="755")  # past the time that a hold takes
        pool.access_point.run(f"condor_release {ids[0][0]}")
        (released,) = pool.finished(ids[0][:1])

    assert [ad["HoldReasonSubCode"] for ad in held] == [ad["HoldReasonSubCode"] for ad in as_on_stock] == [2, 8]
    assert held[0]["HoldReason"].endswith("Failed to execute '/opt/programs/absent': No such file or directory")
    assert [ad["NumJobStarts"] for ad in held] == [1, 1]
    assert (released["ExitCode"], released["NumHolds"]) == (0, 1)


def test_with_its_policy_gone_the_service_stays_up_and_says_so(pool):
    host = pool["node1"]
    before = pool.probe(on=host)
    with node.broken(host, paths.POLICY, 'rm "$0"'):
        host.run("systemctl restart corepin.service")
        job = pool.probe(on=host)
        check = host.run("corepin check", check=False)
        assert host.run("systemctl show corepin.service --value --property NRestarts").stdout == "0\n"

    assert (check.rc, paths.POLICY in check.stderr) == (1, True)
    assert node.listed(before)["cpus"] == sorted(before.cpus)
    assert pool.finish(job)[0]["ChirpPinStatus"].startswith("unpinned: the service cannot pin jobs")
