"""Puts a lab's hosts back as the tests found them, so that each test can run alone and in any order."""

import shlex

from lab.node import IS_LASTING

PLACES = "/etc/condor /etc/corepin* /etc/systemd/system /usr/local /opt /run/corepin*"
ARCHIVE = "/root/baseline.tar"
_IS_KEPT = f"{IS_LASTING} ! -type s"
_LOOK = f"""
find {PLACES} {_IS_KEPT} -printf '%m:%l %p\\n' -type f -exec md5sum {{}} +
echo ==; stat -c %y /etc/condor /etc/condor/config.d
echo ==; systemctl is-active condor.service corepin.socket corepin.service
echo ==; address=$(head -n 1 /var/log/condor/.startd_address) && condor_status -direct "$address" \\
    -constraint 'DynamicSlot =!= true' -af SlotID TotalSlotCpus TotalCpus TotalSlotMemory MachineResources
"""


class Baseline:
    def __init__(self, pool, host):
        self.pool, self.host = pool, host
        host.run(f"find {PLACES} {_IS_KEPT} 2> /dev/null | tar -cPf {ARCHIVE} --no-recursion --files-from -")
        self.files, self.touched, self.units, self.slots = self._look()

    def restore(self):
        host = self.host
        files, touched, units, slots = self._look()
        changed = {path for _, path in self.files - files}
        added = {path for _, path in files - self.files} - changed
        if changed or added or units != self.units:
            host.run(
                "systemctl kill --signal KILL corepin-restart; systemctl stop corepin-restart corepin-retire",
                check=False,
            )
            host.run(f"rm -rf {shlex.join(added)}")
            if changed:
                host.run(f"tar -xPf {ARCHIVE} --no-recursion {shlex.join(sorted(changed))}")
            is_the_services = any("corepin" in path and ".conf" not in path for path in changed | added)
            if host in self.pool.nodes and (is_the_services or units != self.units):
                host.run("systemctl daemon-reload && systemctl restart corepin.socket && corepin check --wait 200")
        is_reshaped = slots != self.slots or units[0] != "active"
        if is_reshaped or any("condor.service.d" in path or "corepin-restart" in path for path in added):
            host.run("systemctl daemon-reload")
            self._restart_htcondor()
        elif changed or added or touched != self.touched:
            host.run("systemctl reload condor")
            self.pool.wait(self._advertises_its_files, f"{host} to read its files")
        self.touched = host.run("stat -c %y /etc/condor /etc/condor/config.d").stdout.split()

    def _look(self):
        files, touched, units, slots = self.host.run(_LOOK, check=False).stdout.split("==\n")
        return {tuple(line.split(maxsplit=1)) for line in files.splitlines()}, touched.split(), units.split(), slots

    def _advertises_its_files(self):
        digest = self.host.run("condor_config_val CorepinConfig", check=False).stdout.strip('"\n')
        return all(
            ad.get("CorepinConfig") == digest and not ad.get("CorepinClosed") for ad in self.pool.slots(self.host)
        )

    def _restart_htcondor(self):
        with self.pool.fresh_ads(self.host):
            self.host.run("systemctl restart condor")
            self.pool.wait(
                lambda: not self.pool.access_point.run("condor_status && condor_q", check=False).rc, "HTCondor"
            )
