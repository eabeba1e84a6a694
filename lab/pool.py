"""The HTCondor pool of a running lab. Jobs are named by their ids, such as "12.0"."""

import json
import os
import shlex
from contextlib import contextmanager
from pathlib import Path

import yaml

from lab import playbook, probe, wait
from lab.host import Host

IDLE, RUNNING, REMOVED, COMPLETED, HELD = range(1, 6)
SLOT_IN_USE = 'DynamicSlot || NumDynamicSlots > 0 || State == "Claimed" || State == "Preempting"'


class Pool:
    """The lab that lab/run has named in the environment."""

    def __init__(self):
        lab_dir = Path(os.environ.get("LAB_DIR", "/nonexistent"))
        if not lab_dir.exists():
            raise RuntimeError("No lab is up. Start one with `make lab`, and run its tests with `make verify`.")
        inventory = yaml.safe_load(Path(os.environ["ANSIBLE_INVENTORY"]).read_text())
        self.patience = 240 if "guest" in inventory["htcondor_execute"]["hosts"] else 90

        def group(name):
            return [Host(host, lab_dir, self.patience) for host in inventory[name]["hosts"]]

        (self.manager,) = group("htcondor_central_manager")
        (self.access_point,) = group("htcondor_submit")
        self.nodes = group("htcondor_execute")
        self.hosts = {host.name: host for host in (self.manager, self.access_point, *self.nodes)}

    def __getitem__(self, name):
        return self.hosts[name]

    def wait(self, condition, what, fail_if_hopeless=lambda: None):
        """Returns the first true value of `condition()`, or fails and shows the state of the pool."""
        return wait.until(condition, what, self.patience, self.diagnosis, fail_if_hopeless)

    def diagnosis(self):
        overview = self.access_point.run(
            "condor_q -allusers -af:jh Owner JobStatus RequestCpus RemoteHost HoldReason;"
            " condor_status -af:h Name State Cpus Memory",
            check=False,
        )
        return "\n".join([overview.stdout + overview.stderr, *(host.logs() for host in self.hosts.values())])

    # Ansible

    def play(
        self, name="site", *, limit="htcondor_execute", check=False, diff=False, may_fail=False, flags=(), **variables
    ):
        """Runs a playbook with `variables` as extra vars. `check` is Ansible's check mode."""
        result = playbook.play(
            name, variables, limit=limit, check=check, diff=diff, timeout=3 * self.patience, flags=flags
        )
        if result.rc and not may_fail:
            raise AssertionError(f"The playbook {name} failed:\n{result.output}")
        return result

    # Jobs

    def submit(self, description, *, user="alice", count=1, on=None):
        """Queues jobs and returns their ids. `description` is a dict of submit commands, or a whole submit file."""
        if isinstance(description, dict):
            commands = {"should_transfer_files": "yes", **description}
            description = "".join(f"{key} = {value}\n" for key, value in commands.items()) + f"queue {count}\n"
        where = f"_CONDOR_APPEND_REQUIREMENTS='Machine == \"{on}\"'" if on else ""
        answer = self.access_point.run(f"{where} condor_submit -terse", user=user, stdin=description).stdout
        ids = []
        for line in answer.splitlines():
            (cluster, first), (_, last) = (id.split(".") for id in line.split(" - "))
            ids += [f"{cluster}.{process}" for process in range(int(first), int(last) + 1)]
        return ids

    def submit_probes(self, count=1, *, cpus=1, user="alice", on=None, **commands):
        """Queues probes and returns their ids. `commands` are further submit commands."""
        return self.submit({**probe.SUBMIT, "request_cpus": cpus, **commands}, user=user, count=count, on=on)

    def started(self, ids):
        """Waits until these probes have reported, and returns them in the same order."""
        found = {}

        def all_reported():
            for node in self.nodes:
                if missing := [id for id in ids if id not in found]:
                    found.update(probe.collect(node, missing))
            return len(found) == len(ids)

        self.wait(all_reported, f"jobs {', '.join(ids)} to start", lambda: self._fail_if_stopped(ids - found.keys()))
        return [found[id] for id in ids]

    def probes(self, count, **options):
        """Starts probes, with the options of `submit_probes`."""
        return self.started(self.submit_probes(count, **options))

    def probe(self, **options):
        return self.probes(1, **options)[0]

    def ssh_to_job(self, job, command, *, check=True):
        """Runs a shell command through condor_ssh_to_job, as the owner of a probe."""

        def attempt():
            ssh = f"condor_ssh_to_job {job.id} {shlex.quote(command)}"
            result = self.access_point.run(ssh, user=job.user, check=False)
            # A new job is not ready at once, and -auto-retry would sleep for long.
            return None if "-auto-retry" in result.stderr else result

        result = self.wait(attempt, f"job {job.id} to take ssh")
        return result.checked(f"ssh to job {job.id}: `{command}`") if check else result

    def finish(self, *probes):
        """Releases probes, and returns their ads from the history."""
        for job in probes:
            job.release()
        return self.finished([job.id for job in probes])

    def finished(self, ids):
        """Waits until these jobs have left the queue, and returns their ads in the same order."""

        def all_gone():
            return len(ads := self.history(*ids)) == len(ids) and [ads[id] for id in ids]

        return self.wait(all_gone, f"jobs {', '.join(ids)} to finish", lambda: self._fail_if_held(ids))

    def reaches(self, id, status):
        """Waits until a queued job has this status, such as HELD, and returns its ad."""

        def ad_with_status():
            ad = self.queue(id).get(id)
            return ad if ad and ad["JobStatus"] == status else None

        return self.wait(ad_with_status, f"job {id} to reach status {status}")

    def queue(self, *ids, attributes=None):
        """The ads of these queued jobs, or of all, by id."""
        only = f"-attributes ClusterId,ProcId,{attributes}" if attributes else ""
        return _by_id(_ads(self.access_point, f"condor_q -allusers {only} {' '.join(ids)}"))

    def history(self, *ids):
        """The ads of these past jobs, or of all, by id."""
        return _by_id(_ads(self.access_point, f"condor_history {' '.join(ids)}"))

    def autoclusters(self, ids):
        """Waits until each of these idle jobs is in an autocluster, and returns those."""

        def all_assigned():
            found = {ad.get("AutoClusterId") for ad in self.queue(*ids).values()}
            return None not in found and found

        return self.wait(all_assigned, "the jobs' autoclusters")

    def explanation(self, job):
        """What `corepin explain` tells a probe's owner."""
        return self.access_point.run(f"corepin explain {job.id}", user=job.user).stdout

    def clear(self):
        """Removes all jobs, and waits until their slots are free."""
        self.access_point.run("condor_rm -all", check=False)

        def idle():
            left = f"condor_q -allusers -af ClusterId && condor_status -constraint '{SLOT_IN_USE}' -af Name"
            return not self.access_point.run(left).stdout.strip()

        self.wait(idle, "an empty pool")

    def _fail_if_held(self, ids):
        """Returns the ids of those that are queued."""
        queued = self.queue(*ids, attributes="JobStatus,HoldReason")
        for id, ad in queued.items():
            if ad["JobStatus"] == HELD:
                raise AssertionError(f"Job {id} is held: {ad['HoldReason']}")
        return queued.keys()

    def _fail_if_stopped(self, ids):
        """Jobs that are held or gone will never report."""
        if gone := ids - self._fail_if_held(ids):
            raise AssertionError(f"Jobs {', '.join(sorted(gone))} ended without a report.\n{self.diagnosis()}")

    # Slots

    def slots(self, node=None):
        """The slot ads that the collector holds, of one node or of all, sorted by name."""
        only = f"-constraint 'Machine == \"{node}\"'" if node else ""
        return sorted(_ads(self.manager, f"condor_status {only}"), key=lambda ad: ad["Name"])

    def restart_startd(self, *nodes):
        """Restarts the startd of these nodes, or of all, which kills their jobs. Waits for the new ads."""
        with self.fresh_ads(*nodes) as hosts:
            for host in hosts:
                host.run("condor_restart -fast -daemon startd")

    @contextmanager
    def fresh_ads(self, *nodes):
        """After a block that restarts the startd of these nodes, or of all, waits until its slots replace the old."""
        hosts = [self[str(node)] for node in nodes] or self.nodes
        old = {(ad["Machine"], ad["DaemonStartTime"]) for ad in self.slots()}
        yield hosts

        def replaced(host):
            ads = self.slots(host)
            whole = ads and len(ads) >= ads[0]["TotalSlots"]
            return whole and not any((ad["Machine"], ad["DaemonStartTime"]) in old for ad in ads)

        self.wait(lambda: all(map(replaced, hosts)), f"new slot ads from {hosts}")


def _ads(host, command):
    """HTCondor's tools print nothing at all for an empty list. They give up on a starved daemon after 20 s."""
    return json.loads(host.run(f"{command} -json || {command} -json").stdout.strip() or "[]")


def _by_id(ads):
    return {f"{ad['ClusterId']}.{ad['ProcId']}": ad for ad in ads}
