"""Made-up histories, with an effect of pinning planted in them."""

import heapq
import json
import random
from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from math import exp, inf
from typing import NamedTuple, Optional

HOUR, DAY = 3600, 86400
EPOCH = 1700000000


class Program(NamedTuple):
    owner: str
    hours: float  # the median
    cpus: int = 1
    share: float = 1  # how often it is submitted
    change: Optional[float] = None  # what pinning does to its run time, if that differs from the pool's
    memory_mb: Optional[int] = None
    share_on: Callable[[int], float] = lambda machine: 1  # a factor on its share


@dataclass
class Pool:
    """A pool whose slots take the next job as soon as they are free. Day 0 is the first day of its history.

    The pool has been running for some time by then, and the history has only the jobs that ended within its days.
    """

    change: float = 0  # what pinning does to run times
    machines: int = 24
    slots: int = 8
    days: float = 7
    pins: Callable[[int, float], bool] = lambda machine, day: machine < 6 and day >= 4
    programs: tuple[Program, ...] = (Program("alice", 4), Program("bob", 6), Program("carol", 8, cpus=2))
    spread: float = 0.3  # the standard deviation of the logarithm of alike jobs' run times
    machine_spread: float = 0.02
    cluster_size: int = 200
    cluster_spread: float = 0.0
    slowness: Callable[[int, float], float] = lambda machine, day: 1  # a factor on the jobs that start then and there
    is_open: Callable[[int, float], bool] = lambda machine, day: True
    fate: Callable[..., dict] = lambda ad, machine, chance: {}  # attributes that replace those of a job that succeeds
    fixed_length: bool = False  # as glideins have: pinning changes the CPU time that they deliver
    shortest: float = 0.99  # of a fixed length
    hardware: bool = True
    queue: bool = False  # whether the ads of running jobs follow the history

    def ads(self, seed):
        return [{name: value for name, value in ad.items() if value is not None} for ad in self.full_ads(seed)]

    def full_ads(self, seed):
        """Each ad has all attributes, with None for those that it would lack."""
        chance = random.Random(seed)
        speeds = [exp(chance.gauss(0, self.machine_spread)) for _ in range(self.machines)]
        warm_up = 2 * HOUR * max(program.hours for program in self.programs)
        free = [
            (-round(warm_up * chance.uniform(0.5, 1)), machine) for machine in list(range(self.machines)) * self.slots
        ]
        heapq.heapify(free)
        next_job, ended, running, now = self._jobs(chance), [], [], round(self.days * DAY)
        while (slot := heapq.heappop(free))[0] < now:
            start, machine = slot
            if not self.is_open(machine, start / DAY):
                heapq.heappush(free, (start + chance.randrange(1, HOUR), machine))
                continue
            ad = self._run(*next_job(machine), machine, speeds[machine], start, chance)
            ad |= self.fate(ad, machine, chance)
            end = ad["CompletionDate"] - EPOCH
            if end > now:
                unknown = dict.fromkeys(["CompletionDate", "ExitCode", "LastRemoteHost"])
                running.append(
                    ad | unknown | {"JobStatus": 2, "RemoteHost": ad["LastRemoteHost"], "ServerTime": EPOCH + now}
                )
            elif end >= 0:
                ended.append((-end, len(ended), ad | {"CompletionDate": 0} if ad["JobStatus"] != 4 else ad))
            heapq.heappush(free, (end + chance.randrange(1, 60), machine))
        return [ad for _, _, ad in sorted(ended)] + (running if self.queue else [])

    def _jobs(self, chance):
        """Each program has one cluster running at a time."""
        clusters, last = {}, 0
        shares = [
            list(accumulate(each.share * each.share_on(machine) for each in self.programs))
            for machine in range(self.machines)
        ]

        def next_job(machine):
            nonlocal last
            program = self.programs[bisect(shares[machine], chance.random() * shares[machine][-1])]
            cluster, process, size = clusters.get(program, (0, inf, 0))
            if process >= self.cluster_size:
                last += 1
                cluster, process, size = last, 0, exp(chance.gauss(0, self.cluster_spread))
            clusters[program] = cluster, process + 1, size
            return program, cluster, process, size

        return next_job

    def _run(self, program, cluster, process, size, machine, speed, start, chance):
        is_pinned = self.pins(machine, start / DAY)
        change = self.change if program.change is None else program.change
        factor = (
            speed * self.slowness(machine, start / DAY) * exp(chance.gauss(0, self.spread)) * (1 + change * is_pinned)
        )
        seconds = (
            round(program.hours * HOUR * (chance.uniform(self.shortest, 1) if self.fixed_length else size * factor)) + 1
        )
        return {
            "GlobalJobId": f"ap.example.org#{cluster}.{process}#{EPOCH}",
            "ClusterId": cluster,
            "Owner": program.owner,
            "Cmd": f"/home/{program.owner}/run",
            "JobStatus": 4,
            "ExitCode": 0,
            "NumJobStarts": 1,
            "CpusProvisioned": program.cpus,
            "RequestMemory": program.memory_mb,
            "LastRemoteHost": f"slot1_1@node{machine}.example.org",
            "JobCurrentStartDate": EPOCH + start,
            "CompletionDate": EPOCH + start + seconds,
            "RemoteUserCpu": round(seconds * program.cpus * (min(0.6 / factor, 1) if self.fixed_length else 0.9)),
            "ChirpPinStatus": "cpuset" if is_pinned else None,
            "MachineAttrCpuModelNumber0": 85 if self.hardware else None,
        }


def _on_pinned_nodes(share, elsewhere):
    return lambda machine: share if machine < 6 else elsewhere


# Trials that mislead a simple comparison. Six nodes pin for all of the history, and each job is a cluster.
_misleading = partial(Pool, cluster_size=1, pins=lambda machine, day: machine < 6)
UNEVEN_PILOTS = _misleading(programs=(Program("cms", 24, 8),), fixed_length=True, shortest=0.75, spread=0.15)
UNEVEN_MEMORY = _misleading(
    programs=(
        Program("alice", 8, memory_mb=8192, share_on=_on_pinned_nodes(0.45, 0.3)),
        Program("alice", 4, memory_mb=2048, share_on=_on_pinned_nodes(0.55, 0.7)),
    )
)
OWN_NODES = _misleading(
    programs=(
        Program("atlas", 6, 8, change=0, share_on=_on_pinned_nodes(1, 0)),
        Program("cms", 6, 8, change=0, share_on=_on_pinned_nodes(0, 1)),
        Program("small", 1, share=0.5),
    )
)
SHORT_AND_LONG = _misleading(programs=(Program("alice", 1, share=8), Program("alice", 17)))
SHORT_GAIN_LONG_LOSE = replace(
    SHORT_AND_LONG, programs=(Program("alice", 1, share=8, change=-0.05), Program("alice", 17, change=0.15))
)
ITS_TRUE_CHANGE = (8 * -0.05 + 17 * 0.15) / 25


def lowered(ads):
    """As the commands' readers hand them on."""
    return ({name.lower(): value for name, value in ad.items() if value is not None} for ad in ads)


def history(seed, change=0.0, jobs=1500, machines=24, pinned=6, rack=1.0, attributes=True, both_ways=False):
    """Clusters differ widely, machines a little, and hardware by `rack`: the time that the pinned machines take.

    With `both_ways`, every machine runs pinned and unpinned jobs, as before and after a roll-out.
    """
    chance = random.Random(seed)
    speeds = [exp(chance.gauss(0, 0.03)) for _ in range(machines)]
    clusters = [600 * exp(chance.gauss(0, 1)) + 60 for _ in range(max(jobs // 100, 1))]
    for number in range(jobs):
        cluster, machine = chance.randrange(len(clusters)), chance.randrange(machines)
        in_rack = machine < pinned
        is_pinned = chance.random() < 0.5 if both_ways else in_rack
        seconds = clusters[cluster] * speeds[machine] * exp(chance.gauss(0, 0.2))
        seconds *= (1 + change * is_pinned) * (rack if in_rack else 1)
        yield {
            "GlobalJobId": f"ap.example.org#{cluster + 1}.{number}#1700000000",
            "ClusterId": cluster + 1,
            "JobStatus": 4,
            "ExitCode": 0,
            "NumJobStarts": 1,
            "CpusProvisioned": 1 + cluster % 4,
            "LastRemoteHost": f"slot1_{number % 9}@node{machine}.example.org",
            "JobCurrentStartDate": 1700000000 + number,
            "CompletionDate": 1700000000 + number + round(seconds),
            **({"ChirpPinStatus": "cpuset"} if is_pinned else {}),
            **({"MachineAttrCpuModelNumber0": 143 if in_rack and rack != 1 else 85} if attributes else {}),
        }


def used(ads, seed=1):
    """The same jobs, with owners and with the CPUs that they used and wanted."""
    chance = random.Random(seed)
    for ad in ads:
        seconds, cpus = ad["CompletionDate"] - ad["JobCurrentStartDate"], ad["CpusProvisioned"]
        wanted = chance.uniform(0.1, 2) * cpus
        yield ad | {
            "Owner": f"user{ad['ClusterId'] % 200}",
            "RequestCpus": cpus,
            "RemoteUserCpu": float(round(min(wanted, cpus) * seconds)),
            "RemoteSysCpu": 0.0,
            "ResidentSetSize": chance.randrange(10**6),
            "ChirpCpusWanted": round(wanted, 2),
        }


def long_form(ads):
    return "".join("".join(f"{name} = {json.dumps(value)}\n" for name, value in ad.items()) + "\n" for ad in ads)
