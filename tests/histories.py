"""Made-up histories, with an effect of pinning planted in them."""

import json
import random
from math import exp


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
