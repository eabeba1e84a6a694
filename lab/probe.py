"""The test's side of the probe job, which is image/common/usr/local/bin/probe."""

import io
import tarfile
from dataclasses import dataclass, field, replace

from lab.host import Host
from plugins.module_utils import cpulist

DIRECTORY = "/srv/probes"
SUBMIT = {"executable": "/usr/local/bin/probe", "transfer_executable": False, "arguments": "$(Cluster).$(Process)"}
WIDEST_MASK = "taskset -c 0-15 grep Cpus_allowed_list /proc/self/status | cut -f 2"
BUSY = "for _ in $(seq {}); do sh -c 'while :; do :; done' busy > /dev/null 2>&1 & done"


@dataclass(frozen=True)
class Probe:
    """A running job, with what it saw when it started."""

    id: str
    host: Host
    user: str
    pid: int
    cpus: frozenset
    mems: frozenset
    cgroup: str  # in the v2 hierarchy
    env: dict = field(repr=False, compare=False)

    def run(self, command, *, check=True):
        """Runs a shell command inside the job, as a child of its process."""
        order = 'sh "$dir/command" > "$dir/stdout" 2> "$dir/stderr" 9<&-; echo $? > "$dir/status"'
        result = self.host.run(
            f"cd {DIRECTORY}/{self.id} && kill -0 {self.pid} && cat > command && echo '{order}' > orders"
            " && read rc < status && cat stdout && cat stderr >&2 && exit $rc",
            stdin=command,
            check=False,
        )
        return result.checked(f"Job {self.id}: `{command}`") if check else result

    def cpus_now(self):
        status = _fields(self.host.read(f"/proc/{self.pid}/status"))
        return cpulist.parse(status["Cpus_allowed_list"])

    def masks_now(self):
        """Of all its threads, where it has a cgroup."""
        threads = f"for id in $(cat /sys/fs/cgroup{self.cgroup}/cgroup.threads); do echo /proc/$id/status; done"
        lines = self.host.run(f"grep -hs Cpus_allowed_list $({threads})", check=False).stdout.splitlines()
        return {cpulist.parse(line.split()[1]) for line in lines}

    @property
    def limits(self):
        """The directory of the cgroup with the job's limits. Since HTCondor 24.8, the job runs in a scope below it."""
        own = f"/sys/fs/cgroup{self.cgroup}"
        return own.rpartition("/")[0] if own.endswith(".scope") else own

    def seen_from_outside(self):
        """In a container, a probe reports the pid that it has there."""
        return replace(self, pid=int(self.host.run(f"pgrep --newest --full 'bin/[p]robe {self.id}$'").stdout))

    def release(self, exit_code=0):
        """Tells the job to end, and does not wait for that."""
        self.host.run(f"echo exit {exit_code} 1<> {DIRECTORY}/{self.id}/orders")


def using(template, **commands):
    """A submit file for one probe that uses a submit template."""
    lines = (f"{name} = {value}\n" for name, value in {**SUBMIT, "should_transfer_files": "yes", **commands}.items())
    return f"use template : {template}\n{''.join(lines)}queue\n"


def collect(host, ids):
    """The probes among `ids` that have reported on `host`, by id."""
    reports = " ".join(f"{id}/report" for id in ids)
    packed = host.run(f"tar -C {DIRECTORY} -c --ignore-failed-read {reports}").stdout
    with tarfile.open(fileobj=io.BytesIO(packed.encode(errors="surrogateescape"))) as tar:
        return {entry.name.split("/")[0]: _read(host, tar, entry) for entry in tar if entry.isdir()}


def _read(host, tar, report):
    def text(name):
        return tar.extractfile(f"{report.name}/{name}").read().decode(errors="surrogateescape")

    status = _fields(text("status"))
    return Probe(
        id=report.name.split("/")[0],
        host=host,
        user=report.uname,
        pid=int(status["Pid"]),
        cpus=cpulist.parse(status["Cpus_allowed_list"]),
        mems=cpulist.parse(status["Mems_allowed_list"]),
        cgroup=text("cgroup").rpartition("0::")[2].strip(),
        env=dict(entry.partition("=")[::2] for entry in text("environ").split("\0") if entry),
    )


def _fields(status):
    return dict(line.split(":\t", 1) for line in status.splitlines())
