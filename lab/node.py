"""What tests look at and change on an execute node, besides running playbooks."""

import json
from contextlib import contextmanager

from plugins.module_utils import paths

CONFIG_DIR = "/etc/condor/config.d"
CONFIG = f"{CONFIG_DIR}/{paths.CONFIG_NAME}"


def status(host):
    return host.run("corepin status --json").json()


def listed(job):
    """A probe's entry in `corepin status`, or None."""
    return next((entry for entry in status(job.host)["jobs"] if entry["job"] == job.id), None)


def per_host(**values):
    """An extra variable that differs between hosts."""
    return f"{{{{ {values!r}[inventory_hostname] }}}}"


def files(host):
    """A listing that changes if anything is added, removed or edited where the collection writes."""
    places = "/etc/condor /etc/corepin /etc/systemd/system /usr/local /run/corepin"
    listing = f"find {places} ! -path '/run/corepin/claims*' -printf '%p %m\\n' -type f -exec md5sum {{}} +"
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


@contextmanager
def patient(host, program, constant):
    """Stretches one of an installed program's time limits, since an emulated node is some 30 times slower."""
    stretch(host, program, constant)
    try:
        yield
    finally:
        stretch(host, program, constant, by="")


def stretch(host, program, constant, by="30 * "):
    host.run(
        f"grep -q '{constant} = ' {program} && sed -i -E 's/\\b{constant} = (30 \\* )?/{constant} = {by}/' {program}"
    )
