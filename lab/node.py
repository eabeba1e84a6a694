"""What tests look at and change on an execute node, besides running playbooks."""

import json
import shlex
from contextlib import contextmanager

from plugins.module_utils import paths
from plugins.module_utils.policy import Policy

CONFIG_DIR = "/etc/condor/config.d"
CONFIG = f"{CONFIG_DIR}/{paths.CONFIG_NAME}"
LOCAL = "/etc/condor/condor_config.local"
IS_LASTING = r"! -regex '/run/corepin/\.?\(claims\|attributes\|ready\).*'"  # for `find`: not the service's own
USUAL_PATIENCE = Policy().wrapper_patience_ms
EMULATED_PATIENCE = 30 * USUAL_PATIENCE  # An emulated node is that much slower.
RESTART_SERVICE = "systemctl restart corepin && corepin check --wait 200"
WAIT_FOR_GO = "#!/bin/sh\ntouch /srv/probes/waiting\nuntil [ -e /srv/probes/go ]; do sleep 0.2; done\n"


def status(host):
    return host.run("corepin status --json --quick").json()


def listed(job):
    """A probe's entry in `corepin status`, or None."""
    return next((entry for entry in status(job.host)["jobs"] if entry["job"] == job.id), None)


def per_host(**values):
    """An extra variable that differs between hosts."""
    return f"{{{{ {values!r}[inventory_hostname] }}}}"


def files(host):
    """A listing that changes if anything is added, removed or edited where the collection writes."""
    places = "/etc/condor /etc/corepin* /etc/systemd/system /usr/local /run/corepin"
    listing = f"find {places} {IS_LASTING} -printf '%p %m\\n' -type f -exec md5sum {{}} +"
    return sorted(host.run(listing, check=False).stdout.splitlines())


@contextmanager
def site_file(host, name, text, mode="644"):
    """A file of the site's, in the config directory unless `name` is a path, for the time of the block."""
    path = name if name.startswith("/") else f"{CONFIG_DIR}/{name}"
    host.write(path, text, mode=mode)
    try:
        yield path
    finally:
        host.run(f"rm {path}")


@contextmanager
def policy(host, **changes):
    """Edits the service's policy for the time of the block, which is quicker than two playbook runs."""

    def install(text):
        host.run(f"cat > {paths.POLICY}.new && mv {paths.POLICY}.new {paths.POLICY}", stdin=text)

    before = host.read(paths.POLICY)
    install(json.dumps({**json.loads(before), **changes}))
    try:
        yield
    finally:
        install(before)


@contextmanager
def service_stopped(host):
    host.run("systemctl stop corepin.socket corepin.service")
    try:
        yield
    finally:
        host.run("systemctl start corepin.socket corepin.service")


def set_patience(host, milliseconds):
    """Sets how long jobs wait for the service. A run puts the default back, and a check takes any other for drift."""
    edit = f's/("wrapper_patience_ms": )[0-9]+/\\1{milliseconds}/'
    host.run(f"grep -q wrapper_patience_ms {paths.POLICY} && sed -i -E '{edit}' {paths.POLICY}")


@contextmanager
def mounted(host, files):
    """Shows the service the values of `files` in the place of the kernel's, which are its keys."""
    host.run(" && ".join([*(f"mount --bind {source} {target}" for target, source in files.items()), RESTART_SERVICE]))
    try:
        yield
    finally:
        host.run(f"umount {' '.join(files)} && {RESTART_SERVICE}")


@contextmanager
def broken(host, path, command):
    """Runs a command that damages or removes the file `$0`, and puts the file back after the block."""
    copy = f"/root/unbroken{path.replace('/', '-')}"
    host.run(f"cp -a {path} {copy} && sh -c {shlex.quote(command)} {path}")
    try:
        yield
    finally:
        host.run(f"rm -rf {path} && mv {copy} {path}")


def site_startd(pool, host, text, file=f"{CONFIG_DIR}/50-site"):
    """Restarts the startd with these lines of the site's."""
    host.write(file, text)
    pool.restart_startd(host)


@contextmanager
def waiting_starter(pool, host):
    """Yields a probe's id. Its starter has read its configuration, and starts the probe only after the block."""
    host.write("/opt/wait", WAIT_FOR_GO, mode="755")
    host.write(f"{CONFIG_DIR}/42-pre-command", "STARTER_ALLOW_JOB_PRE_AND_POST_CMD = true\n")  # off in HTCondor 25
    host.run("rm -f /srv/probes/waiting /srv/probes/go")
    (id,) = pool.submit_probes(on=host, **{"+PreCmd": '"/opt/wait"'})
    pool.wait(lambda: host.infra.file("/srv/probes/waiting").exists, "the starter")
    yield id
    host.run("touch /srv/probes/go")


def wait_for_figures(pool, job, seconds):
    """Waits until the service has told the job's starter how it ran for this long."""
    starter = listed(job)["starter"]

    def long_enough():
        tally = job.host.run(f"cat {paths.CLAIMS}/{starter}.json").json()["tally"]
        return tally["told_at"] - tally["began"] >= seconds

    pool.wait(long_enough, f"{seconds} s of figures")
