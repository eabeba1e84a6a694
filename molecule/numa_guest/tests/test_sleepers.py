"""Since Linux 6.12, the kernel may count a thread's sleep as waiting if the thread is moved as it falls asleep."""

import pytest

from lab import node, probe

# Each thread works for long enough to use up its turn, which is when the kernel leaves a sleeper in its queue.
NAPS = """
import os, threading, time
cpus = sorted(os.sched_getaffinity(0))
def nap():
    while True:
        until = time.thread_time() + 0.01
        while time.thread_time() < until: pass
        time.sleep(2)
threads = [threading.Thread(target=nap) for _ in range(4)]
for thread in threads: thread.start()
for turn in range(10**6):
    time.sleep(0.25)
    for thread in threads: os.sched_setaffinity(thread.native_id, [cpus[turn % len(cpus)]])
"""


@pytest.mark.test_all("real jobs that run for half a minute")
def test_a_sleeper_that_is_moved_between_busy_cpus_wants_no_cpu(pool, guest):
    """The job has two busy processes and four sleepers, so it wants a little over 2 CPUs, and not up to 6."""
    guest.write("/opt/naps.py", NAPS)
    job = pool.probe(cpus=2)
    job.run(f"{probe.BUSY.format(2)}; python3 /opt/naps.py > /dev/null 2>&1 &")
    node.wait_for_figures(pool, job, 45)
    guest.run("pkill --full 'done [b]usy|[n]aps.py'")

    assert 1.5 < pool.finish(job)[0]["ChirpCpusWanted"] < 2.8
