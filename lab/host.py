"""One host of a lab, reached over a shared ssh connection."""

import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import testinfra

SSH_FAILED = 255


@dataclass(frozen=True)
class Result:
    rc: int
    stdout: str
    stderr: str

    def json(self):
        return json.loads(self.stdout)

    def checked(self, what):
        if self.rc:
            raise AssertionError(f"{what} exited with {self.rc}\n{self.stdout}{self.stderr}")
        return self


@dataclass(frozen=True)
class Host:
    name: str
    lab_dir: Path
    patience: int  # seconds that a command or a wait may take

    def __repr__(self):
        return self.name

    @property
    def infra(self):
        """The same host with testinfra's modules, as in `host.infra.service("condor").is_running`."""
        return testinfra.get_host(f"ssh://{self.name}", ssh_config=str(self.lab_dir / "ssh_config"))

    def run(self, command, *, user=None, stdin="", check=True, timeout=None):
        """Runs a shell command, as root or in the home of `user`. Bytes that are not UTF-8 survive as surrogates."""
        if user:
            switch = f"setpriv --reuid {user} --regid {user} --init-groups --reset-env"
            command = f"cd ~{user} && {switch} sh -c {shlex.quote(command)}"
        done = subprocess.run(
            ["ssh", "-F", self.lab_dir / "ssh_config", self.name, command],
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=timeout or self.patience,
        )
        result = Result(
            done.returncode, *(data.decode(errors="surrogateescape") for data in (done.stdout, done.stderr))
        )
        if result.rc == SSH_FAILED:
            self._fail_if_dead()
        return result.checked(f"{self.name}: `{command}`") if check else result

    def read(self, path):
        return self.run(f"cat {shlex.quote(str(path))}").stdout

    def write(self, path, content, *, mode="644", user=None):
        path = shlex.quote(str(path))
        self.run(f"mkdir -p $(dirname {path}) && cat > {path} && chmod {mode} {path}", stdin=content, user=user)

    def reboot(self):
        """Cuts a container's power, and starts it again. Its ssh connection goes through podman, and names it."""
        config = subprocess.check_output(["ssh", "-G", "-F", self.lab_dir / "ssh_config", self.name], text=True)
        podman, container = re.search(r"(?m)^proxycommand (.*) exec --interactive (\S+)", config).groups()
        subprocess.run(f"{podman} restart --time 0 {container}", shell=True, check=True, capture_output=True)

    def logs(self, lines=12):
        """The ends of the logs that tell why a job did not run."""
        return self.run(
            f"echo '==== {self.name}'; cd /var/log/condor;"
            f" tail -v -n {lines} StartLog SchedLog ShadowLog NegotiatorLog $(ls -t StarterLog.slot* | head -n 2);"
            f" echo '==> journal <=='; journalctl --quiet --lines {lines} --unit 'corepin*' --unit condor",
            check=False,
        ).stdout

    def _fail_if_dead(self):
        """QEMU ends when its kernel panics, and then removes its pid file."""
        console = self.lab_dir / "console.log"
        if console.exists() and not (self.lab_dir / "qemu.pid").exists():
            raise ConnectionError(f"The guest is dead. Its last words:\n{console.read_text(errors='replace')[-4000:]}")
