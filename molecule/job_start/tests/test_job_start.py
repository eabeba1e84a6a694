"""Each link between the starter and the job is broken in turn. The job runs or waits, and is never lost."""

from contextlib import ExitStack

import pytest

from lab import intervals, node
from lab.pool import IDLE
from plugins.module_utils import paths

PYTHON = "/usr/bin/python3"
STARTER_LOGS = "cat /var/log/condor/StarterLog.slot*"
# It saves a checkpoint each time that the test asks, and ends after the second.
CHECKPOINTS = """#!/bin/sh
touch /srv/probes/running-$1
until rm /srv/probes/save-$1 2> /dev/null; do sleep 0.2; done
echo saved >> state
[ "$(wc -l < state)" = 3 ] || exit 85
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

    def start_with(file, lines):
        with node.site_file(host, file, lines):
            seen.append(pool.probe(on=host, **evasion))
        pool.finish(seen[-1])

    start_with("50-site", site_wrapper(host, "added"))
    start_with(node.LOCAL, site_wrapper(host, "it's renamed"))
    # A new spelling needs one run, and health says so.
    with node.site_file(
        host, "50-site", "".join(each + site_wrapper(host, "first") for each in ("STARTER.", "SLOT_TYPE_1."))
    ):
        health = host.run("corepin health", check=False)
        assert (health.rc, "SLOT_TYPE_1.USER_JOB_WRAPPER, STARTER.USER_JOB_WRAPPER" in health.stdout) == (2, True)
        pool.play(limit=host)
        host.run("corepin health")
    start_with("zzz", "STARTER." + site_wrapper(host, "prefixed"))
    start_with("50-site", "SLOT_TYPE_1." + site_wrapper(host, "typed"))
    seen.append(pool.probe(on=host))

    assert [job.env.get("SITE_WRAPPER") for job in seen] == ["added", "it's renamed", "prefixed", "typed", None]
    assert all(len(job.cpus) == 1 and "_CONDOR_AssignedMemory" not in job.env for job in seen)


@pytest.mark.test_all("long waits, and large numbers of jobs")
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
    # The starter that had chosen our wrapper sent its job back.
    assert [(ad["ExitCode"], ad["NumShadowStarts"]) for ad in pool.finish(job, running)] == [(0, 2), (0, 1)]
    pool.wait(lambda: slot(pool, host)["CorepinFault"] == "", "the fault to go")


def test_a_job_goes_on_sending_checkpoints_after_a_fault(pool):
    host = pool["node1"]
    host.write(f"{node.CONFIG_DIR}/50-site", "ENABLE_URL_TRANSFERS = true\n")
    host.write("/opt/checkpoints", CHECKPOINTS, mode="755")
    pool.restart_startd(host)
    commands = {"checkpoint_exit_code": 85, "transfer_checkpoint_files": "state", "arguments": "$(Cluster).0"}
    (id,) = pool.submit(
        program("/opt/checkpoints", checkpoint_destination="file:///srv/probes/saved", **commands), on=host
    )

    def save():
        pool.wait(lambda: not host.run(f"rm /srv/probes/running-{id}", check=False).rc, "the job to run")
        host.run(f"install -o alice /dev/null /srv/probes/save-{id}")

    saved = "/srv/probes/saved/" + pool.queue(id)[id]["GlobalJobId"].replace("#", "_")
    host.run(f"install -d -m 777 {saved}/0000 {saved}/0001")  # HTCondor's plugin makes no directories.
    save()
    pool.wait(lambda: host.infra.file(f"/srv/probes/running-{id}").exists, "the job to run again")
    with node.broken(host, paths.WRAPPER, 'truncate --size 2000 "$0"'):
        wait_until_noticed(pool, host)
    save()
    save()
    (ad,) = pool.finished([id])

    assert (ad["ExitCode"], ad["NumShadowStarts"]) == (0, 1)
    assert host.read(f"{saved}/0001/state") == "saved\n" * 2


def test_a_command_that_runs_before_the_job_is_no_failed_claim(pool):
    host = pool["node1"]
    before = node.status(host)["counters"]["failed_claims"]
    with node.waiting_starter(pool, host) as id:
        pool.wait(lambda: node.status(host)["jobs"], "the service to find the command")
    (job,) = pool.started([id])

    assert (len(job.cpus), node.status(host)["counters"]["failed_claims"]) == (1, before)


def test_where_env_is_a_script_the_run_installs_no_binary_and_jobs_are_pinned(pool):
    """As with coreutils-single on Enterprise Linux."""
    host = pool["node1"]
    pool.play("remove", limit=host)
    as_script = """cp "$0" /opt/env; rm "$0"; printf '#!/bin/sh\\nexec /opt/env "$@"\\n' > "$0"; chmod 755 "$0" """
    with node.broken(host, "/usr/bin/env", as_script):
        pool.play(limit=host)
        job = pool.probe(on=host)
    starts = host.run(f"head -q -c 2 {paths.COMMAND} {paths.WRAPPER} {paths.HELPERS}/*").stdout

    assert (len(job.cpus), starts.replace("#!", "")) == (1, "")
    assert len(host.read(node.CONFIG).splitlines()) <= 100


@pytest.mark.test_all("long waits, and large numbers of jobs")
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
    host.run("install -m 666 /dev/null /srv/probes/reads")
    # The startd answers only once it has finished the fixture's reconfig. A push of ours would read the files too.
    is_quiet = "condor_config_val -startd CLAIM_WORKLIFE && ! pgrep -f 'condor_update_machine_[a]d|condor_[s]tarter'"
    pool.wait(lambda: host.run(f"{is_quiet} && echo quiet", check=False).stdout == "0\nquiet\n", "the node to settle")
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
