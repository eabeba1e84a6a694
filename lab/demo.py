"""`make demo`: applies the collection to a new pool, runs jobs and shows where they ran."""

import os
import subprocess
import sys

from lab.pool import Pool
from plugins.module_utils import cpulist

ROW = "{:<6} {:<6} {:<6} {:<9} {}"


def step(title):
    print(f"\n== {title}", flush=True)


def create():
    done = subprocess.run(["molecule", "create"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        sys.exit(done.stdout)
    return Pool()


def run_jobs(pool):
    """Gives each user a job on each node, as far as the CPUs go."""
    ids = []
    for node in pool.nodes:
        total = int(pool.slots(node)[0]["TotalCpus"])
        sizes = {"alice": max(1, total // 2), "bob": max(1, total // 4)}
        for user, cpus in list(sizes.items())[:total]:
            ids += pool.submit_probes(cpus=cpus, user=user, on=node)
    return pool.started(ids)


def main():
    step("Starting a central manager and two execute nodes (the first run builds their image, which takes minutes)")
    pool = create()

    step("ansible-playbook corepin.htcondor.site")
    quiet = {"ANSIBLE_DISPLAY_OK_HOSTS": "false", "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false"}
    if subprocess.run(["ansible-playbook", "corepin.htcondor.site"], env={**os.environ, **quiet}).returncode:
        sys.exit("The playbook failed.")

    step("Jobs of two users, and the CPUs that each one finds itself on")
    jobs = run_jobs(pool)
    print(ROW.format("JOB", "USER", "NODE", "SLOT", "CPUS"))
    for job in jobs:
        print(ROW.format(job.id, job.user, job.host.name, job.env["_CONDOR_SLOT"], cpulist.render(job.cpus)))

    for node in pool.nodes:
        step(f"corepin status, on {node}")
        print(node.run("corepin status").stdout, end="")

    pool.finish(*jobs)
    step("Removing the pool")


if __name__ == "__main__":
    main()
