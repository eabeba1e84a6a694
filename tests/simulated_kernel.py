"""A kernel on paper, with HTCondor's processes and cgroups. It stands in for `os`, and any of its calls can fail."""

from __future__ import annotations

import errno
import os
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count
from types import SimpleNamespace

from plugins.module_utils import cpulist
from plugins.module_utils.condor.classad import Ad
from plugins.module_utils.condor.scratch import AdFile

ROOT = "/sys/fs/cgroup"
EXECUTE = "/execute"
MASTER, STARTD, USER = 100, 101, 1000
FAULTS = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO, errno.EBUSY, errno.EACCES)


class Killed(BaseException):
    """The service has died, and makes no further call."""


@dataclass
class Task:
    name: str
    parent: int
    started: int
    cgroup: str
    uid: int = 0
    mask: frozenset | None = None  # what it last asked for, which Linux remembers since 6.2
    memory_policy: str = "default"
    busy: float = 0  # the part of a CPU that it would use
    ran: float = 0
    waited: float = 0
    environ: str = ""
    is_stopped: bool = False


@dataclass
class Job:
    starter: int
    pids: list
    cgroup: str | None
    machine_ad: str
    ad: str = ""


class SimulatedKernel:
    def __init__(self, online, chance, unit="/system.slice/condor.service", daemons="leaf"):
        """`daemons` is the starters' cgroup, below their `unit`. Jobs get cgroups beside it."""
        self.online, self._chance = frozenset(online), chance
        self.fault_rate = self.death_rate = 0.0
        self.is_dead = False
        self.now = 1000.0
        self.wipes_masks = False  # when a cpuset changes, as before Linux 6.2
        self.refuses = lambda path: False  # which writes always fail
        self._clock, self._open = count(1), {}
        self._daemons = f"{unit}/{daemons}"
        self.tasks = {
            MASTER: Task("condor_master", 1, 1, self._daemons),
            STARTD: Task("condor_startd", MASTER, 1, self._daemons),
        }
        self.jobs: dict[int, Job] = {}
        self.cgroups = {"": {"cgroup.subtree_control": "+cpuset"}}
        self._make_cgroup(self._daemons)
        self.cgroups[os.path.dirname(unit)]["cgroup.subtree_control"] = "+cpuset"

    # What happens on the node

    def start(self, size, *, own_cgroup=True, starter=None, slot="slot1", ad="", machine_ad="", mask=None, mb=128):
        starter = starter or self._free_pid()
        taken = {job.machine_ad.split('"')[1] for job in self.jobs.values()}
        name = next(name for number in count(1) if (name := f"{slot}_{number}@node") not in taken)
        cgroup = f"{os.path.dirname(self._daemons)}/htcondor/_execute_{name}" if own_cgroup else None
        self.tasks[starter] = Task("condor_starter", STARTD, next(self._clock), self._daemons)
        job = self.jobs[starter] = Job(
            starter, [], cgroup, f'Name = "{name}"\nCpus = {size}\nMemory = {mb}\n{machine_ad}', ad
        )
        if cgroup:
            self._make_cgroup(cgroup)
        self.tasks[self.fork(job)].mask = mask
        return job

    def fork(self, job, name="job"):
        pid, parent = self._free_pid(), job.pids[0] if job.pids else job.starter
        mask = self.tasks[parent].mask
        self.tasks[pid] = Task(name, parent, next(self._clock), job.cgroup or self._daemons, USER, mask)
        job.pids.append(pid)
        return pid

    def end(self, job):
        for pid in (job.starter, *job.pids):
            del self.tasks[pid]
        self.cgroups.pop(job.cgroup, None)
        del self.jobs[job.starter]

    def start_stranger(self, pid):
        self.tasks[pid] = Task("stranger", 1, next(self._clock), "", USER)

    def run(self, seconds, noise=0.0):
        """Each busy task goes to the least busy of its CPUs, and those on one CPU share it."""
        self.now += seconds
        busy = sorted((pid for pid, task in self.tasks.items() if task.busy), key=lambda pid: len(self.cpus_of(pid)))
        on = {cpu: [] for cpu in self.online}
        for pid in busy:
            on[min(self.cpus_of(pid), key=lambda cpu: sum(task.busy for task in on[cpu]))].append(self.tasks[pid])
        for tasks in on.values():
            for task in tasks:
                used = task.busy / max(1, sum(each.busy for each in tasks))
                task.waited += seconds * (task.busy - used + abs(self._chance.gauss(0, noise)))
                task.ran += (ran := seconds * max(0, used + self._chance.gauss(0, noise)))
                files = self.cgroups[task.cgroup]
                files["used"] = files.get("used", 0) + ran

    def bind(self, pid, cpus):
        """As a job calls sched_setaffinity. Returns whether the kernel allows it."""
        if is_allowed := not self._cpuset(self.tasks[pid]).isdisjoint(cpus):
            self.tasks[pid].mask = frozenset(cpus)
        return is_allowed

    def cpus_of(self, pid):
        task = self.tasks[pid]
        return self._cpuset(task) & (task.mask or self.online) or self._cpuset(task)

    # What the service calls

    def read_ad(self, _, starter, name):
        self._call()
        job = self.jobs[starter]
        return AdFile(Ad(job.machine_ad if name == ".machine.ad" else f"{job.ad}ClusterId = {starter}\n"), True)

    def open(self, path, flags, *_):
        self._call()
        if not _is_simulated(path):
            return os.open(path, flags)
        file = -next(self._clock)
        self._open[file] = SimpleNamespace(path=path, unread=self._text(path).encode())
        return file

    def read(self, file, size):
        self._call()
        if file >= 0:
            return os.read(file, size)
        data, self._open[file].unread = self._open[file].unread[:size], self._open[file].unread[size:]
        return data

    def write(self, file, data):
        self._call()
        if self.refuses(self._open[file].path):
            raise _error(errno.EBUSY)
        cgroup, name = os.path.split(self._open[file].path)
        self.cgroups[cgroup.removeprefix(ROOT)][name] = data.decode()
        for task in self.tasks.values() if self.wipes_masks and name == "cpuset.cpus" else ():
            task.mask = None if task.cgroup == cgroup.removeprefix(ROOT) else task.mask

    def close(self, file):
        return os.close(file) if file >= 0 else self._open.pop(file)

    def listdir(self, path):
        self._call()
        if not _is_simulated(path):
            return os.listdir(path)
        if path == "/proc":
            return list(map(str, self.tasks))
        self._task(pid := int(path.split("/")[2]), errno.ENOENT)
        return [str(pid)]

    def scandir(self, _):
        self._call()
        return nullcontext([])

    def stat(self, path):
        self._call()
        if not _is_simulated(path):
            return os.stat(path)
        if path.removeprefix(ROOT) not in self.cgroups:
            self._text(path)
        return SimpleNamespace(st_uid=0)

    def kill(self, pid, _):
        self._call()
        self._task(pid)

    def sched_getaffinity(self, pid):
        self._call()
        self._task(pid)
        return self.cpus_of(pid)

    def sched_setaffinity(self, pid, cpus):
        self._call()
        if self._cpuset(self._task(pid)).isdisjoint(cpus := frozenset(cpus)):
            raise _error(errno.EINVAL)
        self.tasks[pid].mask = cpus

    def __getattr__(self, name):
        """The rest is real, such as the calls that save a claim. It can fail too."""
        real = getattr(os, name)
        return (lambda *arguments, **options: self._call() or real(*arguments, **options)) if callable(real) else real

    def _call(self):
        self.is_dead = self.is_dead or self._chance.random() < self.death_rate
        if self.is_dead:
            raise Killed
        if self._chance.random() < self.fault_rate:
            raise _error(self._chance.choice(FAULTS))

    def _task(self, pid, missing=errno.ESRCH):
        if pid not in self.tasks:
            raise _error(missing)
        return self.tasks[pid]

    def _free_pid(self):
        return next(pid for pid in iter(lambda: self._chance.randrange(200, 30000), None) if pid not in self.tasks)

    def _make_cgroup(self, path):
        while path not in self.cgroups and path != "/":
            self.cgroups[path], path = {}, os.path.dirname(path)

    def _has_cpuset(self, cgroup):
        parent = os.path.dirname(cgroup).rstrip("/")
        return not cgroup or self.cgroups[parent].get("cgroup.subtree_control") == "+cpuset"

    def _cpuset(self, task):
        return cpulist.parse(self.cgroups[task.cgroup].get("cpuset.cpus", "")) & self.online or self.online

    def _text(self, path):
        if path.startswith("/proc"):
            return self._proc_text(int(path.split("/")[2]), path.rpartition("/")[2])
        cgroup, name = os.path.split(path)
        cgroup = cgroup.removeprefix(ROOT)
        if cgroup not in self.cgroups or (name.startswith("cpuset.") and not self._has_cpuset(cgroup)):
            raise _error(errno.ENOENT)
        if name == "cgroup.controllers":
            return "cpu memory" + " cpuset" * self._has_cpuset(cgroup)
        if name == "cpu.stat":
            return f"usage_usec {round(1e6 * self.cgroups[cgroup].get('used', 0))}\nuser_usec 0\n"
        if name in ("cgroup.procs", "cgroup.threads"):
            return "\n".join(str(pid) for pid, task in self.tasks.items() if task.cgroup == cgroup)
        return self.cgroups[cgroup].get(name, "")

    def _proc_text(self, pid, name):
        task = self._task(pid, errno.ENOENT)
        if name == "children":
            return " ".join(str(child) for child, other in self.tasks.items() if other.parent == pid)
        state, ticks = "R" if task.busy > 0.5 else "S", round(100 * task.ran)
        state = "T" if task.is_stopped else state
        numbers = f"{task.parent} {'0 ' * 9}{ticks} {'0 ' * 5}1 0 {task.started} {'0 ' * 30}"
        return {
            "stat": f"{pid} ({task.name}) {state} {numbers}",
            "environ": task.environ,
            "status": f"Name:\t{task.name}\nUid:\t{task.uid}\n",
            "numa_maps": f"400000 {task.memory_policy} file=/job\n",
            "schedstat": f"{round(1e9 * task.ran)} {round(1e9 * task.waited)} 0",
            "cgroup": f"0::{task.cgroup}\n",
        }.get(name, "")


def _is_simulated(path):
    return path.startswith(("/proc", ROOT))


def _error(number):
    return OSError(number, os.strerror(number))
