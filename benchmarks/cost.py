"""What a node of ours costs beside a stock one, on real daemons with HTCondor's default intervals."""

import re
import subprocess
import time
from collections.abc import Callable

from lab import demo, intervals, wait
from lab.host import Host
from lab.node import CONFIG_DIR
from lab.pool import RUNNING, Pool

IDLE_SECONDS = 60
SHORT_JOBS = 100
LONG_JOBS = 24
VISITORS = 6  # short jobs that come and go beside the long ones
VISIT_SECONDS = 15  # from one to the next
SETTLING_SECONDS = 10
PATIENCE_SECONDS = 300


def cpu_seconds(node: Host) -> float:
    """Used by the daemons, their jobs, systemd and its other units. Our ssh sessions lie outside these cgroups."""
    lines = node.run("grep --no-filename usage_usec /sys/fs/cgroup/*/cpu.stat").stdout.splitlines()
    return sum(int(line.split()[1]) for line in lines) / 1e6


def slot_ads(pool: Pool, node: Host) -> int:
    """Those that the collector has logged."""
    log = pool.manager.read("/var/log/condor/CollectorLog")
    return len(re.findall(rf"MachineSlotAd *: (?:Inserting|Updating).*@{node} ", log))


def growth(pool: Pool, counter: Callable[[Host], float], during: Callable[[], None]) -> list[float]:
    """For each node. Both are measured at once, so that whatever else this machine does slows them alike."""
    time.sleep(SETTLING_SECONDS)
    before = list(map(counter, pool.nodes))
    during()
    return [counter(node) - earlier for node, earlier in zip(pool.nodes, before)]


def sleepers(pool: Pool, count: int, seconds: int) -> list[str]:
    """Queues this many on each node."""
    job = {"executable": "/bin/sleep", "arguments": seconds, "transfer_executable": False}
    return [id for node in pool.nodes for id in pool.submit(job, count=count, on=node)]


def wait_until_running(pool: Pool, count: int) -> None:
    """Until the queue holds this many jobs, and all of them run."""

    def is_reached() -> bool:
        return pool.access_point.run("condor_q -allusers -af JobStatus").stdout.split() == [str(RUNNING)] * count

    wait.until(is_reached, f"a queue of {count} running jobs", PATIENCE_SECONDS, pool.diagnosis)


def run_short_jobs(pool: Pool) -> None:
    sleepers(pool, SHORT_JOBS, 0)
    wait_until_running(pool, 0)
    time.sleep(2)  # the last starters are still ending


def run_visitors(pool: Pool) -> None:
    for _ in range(VISITORS):
        sleepers(pool, 1, 5)
        time.sleep(VISIT_SECONDS)
    wait_until_running(pool, LONG_JOBS * len(pool.nodes))


def pinned(pool: Pool, node: Host) -> int:
    """By the history. A node that has given up pinning would look cheap."""
    history = pool.access_point.run("condor_history -af LastRemoteHost ChirpPinStatus").stdout
    return len(re.findall(rf"@{node} (?:cpuset|mask)", history))


def report(what: str, unit: str, stock: float, ours: float) -> None:
    print(f"{what:46}{stock:9.3g} {unit:2}{ours:9.3g} {unit:2}{ours / stock:8.2f} x", flush=True)


def main() -> None:
    pool = demo.create()
    stock, ours = pool.nodes
    pool.play()
    pool.play("remove", limit=stock)
    pool.manager.write(f"{CONFIG_DIR}/50-log", "COLLECTOR_DEBUG = D_FULLDEBUG\nMAX_COLLECTOR_LOG = 1 Gb\n")
    pool.manager.run("condor_reconfig -daemon collector")
    for node in pool.nodes:
        intervals.use_defaults(pool, node)

    print(f"{'':46}{'stock':>9}{'ours':>12}{'ratio':>11}")
    idle = growth(pool, cpu_seconds, lambda: time.sleep(IDLE_SECONDS))
    report("CPU of an idle node", "%", *(100 * seconds / IDLE_SECONDS for seconds in idle))
    busy = growth(pool, cpu_seconds, lambda: run_short_jobs(pool))
    report(f"CPU time for each of {SHORT_JOBS} short jobs", "ms", *(1000 * seconds / SHORT_JOBS for seconds in busy))
    print(f"{'  of them pinned, by their history':46}{pinned(pool, stock):9}{pinned(pool, ours):12}", flush=True)

    # The nodes have this machine's CPUs, which may be few.
    cpus = int(pool.slots(ours)[0]["TotalCpus"])
    factor = LONG_JOBS // cpus + 1
    stock.write(f"{CONFIG_DIR}/50-size", f"NUM_CPUS = {factor * cpus}\n")
    pool.play(limit=ours, execute_node_oversubscription=factor)
    pool.restart_startd()
    wait_until_running(pool, len(sleepers(pool, LONG_JOBS, 3600)))
    ads = growth(pool, lambda node: slot_ads(pool, node), lambda: run_visitors(pool))
    report(f"Slot ads, with {LONG_JOBS} long jobs and {VISITORS} short ones", "", *ads)
    # A later benchmark wants a lab of its own.
    subprocess.run(["molecule", "destroy"], check=True, stdin=subprocess.DEVNULL, capture_output=True)
