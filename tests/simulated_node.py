"""The real service on a simulated kernel, in this process."""

import random
from contextlib import suppress
from itertools import zip_longest
from types import SimpleNamespace

from plugins.module_utils import cpulist, kernel
from plugins.module_utils.condor import processes, scratch
from plugins.module_utils.policy import Policy
from plugins.module_utils.service.claims import store
from plugins.module_utils.service.enforce import migration
from plugins.module_utils.service.inputs import Inputs
from plugins.module_utils.service.measure import meters
from plugins.module_utils.service.pinning import PinningService
from plugins.module_utils.service.server import Caller
from plugins.module_utils.service.support.pending_io import IoWatcher
from plugins.module_utils.service_client import Refusal
from tests.machines import CPU_DIR, Machine
from tests.simulated_kernel import EXECUTE, USER, Killed, SimulatedKernel

MACHINE = Machine(sockets=2, cores=4, threads=2, siblings="adjacent")  # node 0 is CPUs 0-7


class SimulatedNode:
    def __init__(self, directory, monkeypatch, seed=0, cgroups=None, machine=MACHINE, **policy):
        self.chance = random.Random(seed)
        self.kernel = SimulatedKernel(machine.topology.online, self.chance, **cgroups or {})
        self.age = 60  # of every process, in seconds
        self.policy_file, self.claims_dir = directory / "policy.json", directory / "claims"
        self.switch_file = directory / "off.conf"
        self._sysroot = machine.write(directory / "sysroot")
        self.policy_file.write_text(Policy(execute_dirs=[EXECUTE], **policy).dumps())
        monkeypatch.setattr(kernel, "os", self.kernel)
        monkeypatch.setattr(store, "os", self.kernel)
        monkeypatch.setattr(scratch, "read_ad", self.kernel.read_ad)
        monkeypatch.setattr(processes, "age", lambda _: self.age)
        monkeypatch.setattr(meters, "time", SimpleNamespace(monotonic=lambda: self.kernel.now))
        monkeypatch.setattr(migration.Migrations, "advance", lambda *_: None)  # it would fork
        self.restart()

    def restart(self):
        self.kernel.is_dead = False
        inputs = Inputs(
            str(self.policy_file), f"{self.policy_file}.holdover", str(self.switch_file), str(self._sysroot)
        )
        self.service = PinningService(inputs, store.ClaimFiles(str(self.claims_dir)), IoWatcher())

    def ask(self, verb, pid, uid=USER):
        return self.service.answer(verb, Caller(pid, uid)).lines

    @property
    def registry(self):
        return self.service._registry

    @property
    def claims(self):
        return {claim.starter: claim for claim in self.registry or ()}

    def start(self, size=1, **options):
        """A job, started as the wrapper does it: that asks again if the service dies, and goes on if it fails."""
        job = self.kernel.start(size, **options)
        reply = []
        for _ in range(3):
            try:
                with suppress(Refusal):
                    reply = self.ask("claim", job.pids[0])
                break
            except Killed:
                self.restart()
        for line in reply:
            if line.startswith("mask "):
                self.kernel.tasks[job.pids[0]].mask = cpulist.parse(line.split()[1:])
                self.kernel.tasks[job.pids[0]].environ = "COREPIN_CPUS="
        self.kernel.fork(job)
        return job

    def poll(self, times=1, noise=0.0, seconds=5):
        """Lets the jobs run for some seconds and then has the service poll, as many times as asked."""
        for _ in range(times):
            self.kernel.run(seconds, noise)
            try:
                list(self.service.tick())
            except Killed:
                self.restart()

    def keep_busy(self, job, *parts):
        """The job gets processes that would use these parts of a CPU. Its others sleep."""
        while len(job.pids) < len(parts):
            self.kernel.fork(job)
        for pid, part in zip_longest(job.pids, parts, fillvalue=0):
            self.kernel.tasks[pid].busy = part

    def set_online(self, cpus):
        self.kernel.online = frozenset(cpus)
        with open(f"{self._sysroot}/{CPU_DIR}/online", "w") as online:
            online.write(cpulist.render(cpus))

    def cpus(self, job):
        """Those that the kernel gives it. All its processes must have the same."""
        (cpus,) = set(map(self.kernel.cpus_of, job.pids))
        return cpus
