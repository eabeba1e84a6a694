"""Each link between the starter and the job is broken in turn. The job runs, waits or is held, and is never lost."""

from contextlib import ExitStack

import pytest

from lab import intervals, node
from lab.pool import HELD, IDLE
from plugins.module_utils import paths

PYTHON = "/usr/bin/python3"
STARTER_LOGS = "cat /var/log/condor/StarterLog.slot*"
# Each of these would keep a hold from happening, if it were not extended.
PATIENT_SITE = """
WANT_SUSPEND = True
MAXJOBRETIREMENTTIME = 100000
STARTD.WANT_HOLD = False
PREEMPT_VANILLA = False
"""
CHIRPS = "#!/bin/sh -e\nfor n in 1 2 3; do /usr/libexec/condor/condor_chirp set_job_attr_delayed Site$n $n; done\n"
# From the moment at which the wrapper asks.
STALL_THE_STARTER = """
until wrapper=$(pgrep -f 'corepin-[w]rapper /bin/true'); do sleep 0.05; done
starter=$(ps -o ppid= -p $wrapper)
kill -STOP $starter; systemctl kill --signal CONT corepin.service; sleep 4; kill -CONT $starter
"""


def site_wrapper(host, name):
    host.write(f"/opt/{name}", f'#!/bin/sh\nSITE_WRAPPER="{name}" exec "$@"\n', mode="755")
    return f"USER_JOB_WRAPPER = /opt/{name}\n"


def slot(pool, host):
    return pool.slots(host)[0]


def wait_until_noticed(pool, host):
    pool.wait(lambda: not host.infra.file(paths.READY).exists, "the service to notice the fault")


@pytest.fixture
def pool(pool):
    """No frequent update may hide a fault here."""
    intervals.use_defaults(pool, pool["node1"])
    pool["node1"].write(f"{node.CONFIG_DIR}/41-fresh-slots", "CLAIM_WORKLIFE = 0\n")
    pool["node1"].run("condor_reconfig -daemon startd")
    return pool


def program(path, **commands):
    return {"executable": path, "transfer_executable": False, **commands}


def test_the_sites_wrapper_of_the_moment_runs_without_a_run_or_a_reconfig(pool):
    host, seen = pool["node1"], []
    evasion = {"environment": "_CONDOR_AssignedMemory=corepin:"}
    node.site_startd(pool, host, "use feature : PartitionableSlot(1)\n", f"{node.CONFIG_DIR}/45-slots")
    for file, prefix, name in [
        ("50-site", "", "added"),
        (node.LOCAL, "", "it's renamed"),
        ("zzz", "STARTER.", "prefixed"),
        ("50-site", "SLOT_TYPE_1.", "typed"),
    ]:
        with node.site_file(host, file, prefix + site_wrapper(host, name)):
            seen.append(pool.probe(on=host, **evasion))
        pool.finish(seen[-1])
    seen.append(pool.probe(on=host))

    assert [job.env.get("SITE_WRAPPER") for job in seen] == ["added", "it's renamed", "prefixed", "typed", None]
    assert all(len(job.cpus) == 1 and "_CONDOR_AssignedMemory" not in job.env for job in seen)


def test_a_job_goes_back_if_the_sites_wrapper_goes_while_its_starter_waits(pool):
    host = pool["node1"]
    with node.site_file(host, "50-site", site_wrapper(host, "flaky")):
        with node.waiting_starter(pool, host) as id:
            host.run("rm /opt/flaky")
        pool.wait(lambda: "/opt/flaky" in host.run("journalctl -t corepin-wrapper").stdout, "the refusal")
        site_wrapper(host, "flaky")
        (job,) = pool.started([id])

    assert (job.env["SITE_WRAPPER"], len(job.cpus)) == ("flaky", 1)
    assert [(ad["ExitCode"], ad["NumShadowStarts"]) for ad in pool.finish(job)] == [(0, 2)]


@pytest.mark.parametrize(
    ("line", "named"), [("USER_JOB_WRAPPER = /opt/pins", "/opt/pins"), ("NAMED_CHROOT = el=/", "NAMED_CHROOT")]
)
def test_where_our_wrapper_would_harm_a_job_the_plan_refuses_and_a_later_line_leaves_the_job_alone(pool, line, named):
    host = pool["node1"]
    host.write("/opt/pins", '#!/bin/sh\nexec taskset -c 1 "$@"\n', mode="755")
    host.write(f"{node.CONFIG_DIR}/50-site", f"{line}\n")
    job, plan = pool.probe(on=host), pool.play("plan", limit=host, may_fail=True)

    assert "COREPIN_CPUS" not in job.env
    assert (bool(plan.rc), named in plan.output) == (True, True)
    assert named in host.run("corepin health", check=False).stdout


@pytest.mark.parametrize(
    ("path", "damage"),
    [
        (paths.WRAPPER, 'truncate --size 2000 "$0"'),
        (paths.HELPERS, 'rm -r "$0"'),
        (paths.SITE_WRAPPER_TEST, 'truncate --size 700 "$0"'),
        (PYTHON, 'ln -sf /bin/false "$0"'),
    ],
)
def test_with_a_file_broken_a_job_starts_as_on_stock(pool, path, damage):
    host = pool["node1"]
    with node.site_file(host, "50-site", site_wrapper(host, "theirs")), node.broken(host, path, damage):
        if path != paths.SITE_WRAPPER_TEST:  # which each starter runs itself
            wait_until_noticed(pool, host)
        job = pool.probe(on=host)

    assert (job.env["SITE_WRAPPER"], job.env.get("COREPIN_CPUS")) == ("theirs", None)
    assert [(ad["ExitCode"], ad["NumShadowStarts"]) for ad in pool.finish(job)] == [(0, 1)]


def test_without_a_library_of_pythons_a_job_starts_as_on_stock(pool):
    host = pool["node1"]
    library = host.run(f"ldd {PYTHON} | grep -Eo -m 1 '/[^ ]*lib(expat|python)[^ ]*'").stdout.strip()
    with node.broken(host, library, 'rm "$0"'):
        wait_until_noticed(pool, host)
        job = pool.probe(on=host)

    assert ("COREPIN_CPUS" in job.env, pool.finish(job)[0]["ExitCode"]) == (False, 0)


def test_without_python_jobs_run_unpinned_and_the_node_says_why(pool):
    host = pool["node1"]
    running = pool.probe(on=host)
    with ExitStack() as later:
        with node.waiting_starter(pool, host) as early:
            later.enter_context(node.broken(host, PYTHON, 'rm "$0"'))
            pool.wait(lambda: "python3" in slot(pool, host)["CorepinFault"], "the node to say why")
        (job,) = pool.started([early])

    assert "COREPIN_CPUS" not in job.env
    assert [(ad["ExitCode"], ad["NumShadowStarts"]) for ad in pool.finish(job, running)] == [(0, 1)] * 2
    pool.wait(lambda: slot(pool, host)["CorepinFault"] == "", "the fault to go")


def test_a_job_that_starts_before_the_service_has_missed_python_goes_back_and_then_runs(pool):
    host = pool["node1"]
    with ExitStack() as later:
        with node.waiting_starter(pool, host) as id:
            host.run("systemctl kill --signal STOP corepin.service")
            later.enter_context(node.broken(host, PYTHON, 'rm "$0"'))
        pool.wait(lambda: f"exec /usr/local/bin/probe {id}\n" in host.run(STARTER_LOGS).stdout, "the start")
        host.run("systemctl kill --signal CONT corepin.service")
        (job,) = pool.started([id])

    assert [(ad["ExitCode"], ad["NumShadowStarts"]) for ad in pool.finish(job)] == [(0, 2)]


def test_without_python_a_node_that_refuses_keeps_jobs_in_the_queue(pool):
    host = pool["node1"]
    pool.play(limit=host, execute_node_on_pin_failure="refuse")
    pool.wait(lambda: slot(pool, host).get("CpuPinningReady"), "the node to open")
    with ExitStack() as later:
        with node.waiting_starter(pool, host) as id:
            later.enter_context(node.broken(host, PYTHON, 'rm "$0"'))
        pool.wait(lambda: pool.manager.run("condor_status -constraint CorepinClosed").stdout, "the node to close")
        pool.reaches(id, IDLE)
    (job,) = pool.started([id])
    (ad,) = pool.finish(job)

    assert (len(job.cpus), ad["ExitCode"], ad["NumShadowStarts"]) == (1, 0, 2)


def test_a_program_that_cannot_be_run_is_held_as_on_stock_and_runs_when_released(pool):
    ours, stock = pool.nodes
    scripts = {"text": "echo\n", "script": "#!/no/python\n"}
    for host in pool.nodes:
        for name, text in scripts.items():
            host.write(f"/opt/programs/{name}", text, mode="755")
    jobs = [program(f"/opt/programs/{name}", **{"+WantDelayedUpdates": False}) for name in ("absent", *scripts)]
    ours.write(node.LOCAL, PATIENT_SITE + "ENABLE_CHIRP = false\n")
    ours.run("condor_reconfig -daemon startd")
    with node.service_stopped(stock):
        ids = [[id for job in jobs for id in pool.submit(job, on=host)] for host in pool.nodes]
        held, as_on_stock = ([pool.reaches(id, HELD) for id in each] for each in ids)
    ours.write("/opt/programs/absent", "#!/bin/sh\nsleep 7\n", mode="755")  # past the startd's next look at its policy
    pool.access_point.run(f"condor_release {ids[0][0]}")
    (released,) = pool.finished(ids[0][:1])

    assert [ad["HoldReasonCode"] for ad in (*held, *as_on_stock)] == [21] * 3 + [6] * 3
    assert [ad["HoldReasonSubCode"] for ad in held] == [ad["HoldReasonSubCode"] for ad in as_on_stock] == [2, 8, 2]
    for mine, theirs in zip(held, as_on_stock):
        assert mine["HoldReason"].partition(": ")[2] == theirs["HoldReason"].partition(": ")[2]
    assert [ad["NumJobStarts"] for ad in held] == [1, 1, 1]
    assert (released["ExitCode"], released["NumHolds"]) == (0, 1)


def test_held_jobs_wait_for_no_poll_harm_no_neighbour_and_stay_in_one_autocluster(pool):
    host = pool["node1"]
    host.write(node.LOCAL, "POLLING_INTERVAL = 3000\n")
    host.run("condor_reconfig -daemon startd")
    neighbour = pool.probe(on=host)
    ids = pool.submit(program("/opt/absent"), on=host, count=4)
    assert {pool.reaches(id, HELD)["HoldReasonCode"] for id in ids} == {21}
    pool.access_point.run(f"condor_qedit {ids[0].partition('.')[0]} Requirements false && condor_release -all")

    assert len(pool.autoclusters(ids)) == 1
    assert pool.finish(neighbour)[0]["NumJobStarts"] == 1


def test_the_history_is_complete_whatever_the_site_and_the_job_do_with_chirp(pool):
    host = pool["node1"]
    host.write(node.LOCAL, "CHIRP_DELAYED_UPDATE_PREFIX = Site*\nCHIRP_DELAYED_UPDATE_MAX_ATTRS = 3 // few\n")
    pool.access_point.write(node.LOCAL, "CHIRP_DELAYED_UPDATE_PREFIX = Site*\n")
    host.write("/opt/chirps", CHIRPS, mode="755")
    ads = pool.finished(
        [*pool.submit(program("/bin/true"), on=host, count=6), *pool.submit(program("/opt/chirps"), on=host)]
    )

    assert [ad.get("ChirpPinStatus") for ad in ads] == ["mask"] * 7
    assert (ads[-1]["ExitCode"], ads[-1]["Site3"]) == (0, 3)
    assert "Broken pipe" not in host.run(STARTER_LOGS).stdout


def test_a_short_job_keeps_its_placement_although_its_starter_is_slow(pool):
    host = pool["node1"]
    host.run("systemctl kill --signal STOP corepin.service")
    (id,) = pool.submit(program("/bin/true"), on=host)
    host.run(STALL_THE_STARTER)

    assert pool.finished([id])[0]["ChirpPinStatus"] == "mask"


def test_an_idle_node_reads_no_configuration_and_logs_nothing(pool):
    host = pool["node1"]
    host.write("/opt/count", "#!/bin/sh\necho >> /srv/probes/reads\n", mode="755")
    host.run("install -m 666 /dev/null /srv/probes/reads; sleep 3")
    host.write(node.LOCAL, "include command : /opt/count\n")
    lines = host.run("wc -l < /var/log/condor/StartLog; sleep 12; wc -l < /var/log/condor/StartLog").stdout.split()

    assert (host.read("/srv/probes/reads"), lines[1]) == ("", lines[0])


def test_with_its_policy_gone_the_service_stays_up_and_says_so(pool):
    host = pool["node1"]
    before = pool.probe(on=host)
    with node.broken(host, paths.POLICY, 'rm "$0"'):
        host.run("systemctl restart corepin.service")
        check = host.run("corepin check", check=False)
        job = pool.probe(on=host)
        assert host.run("systemctl show corepin.service --value --property NRestarts").stdout == "0\n"

    assert (check.rc, paths.POLICY in check.stderr) == (1, True)
    assert node.listed(before)["cpus"] == sorted(before.cpus)
    assert ("COREPIN_CPUS" in job.env, pool.finish(job)[0]["ExitCode"]) == (False, 0)
