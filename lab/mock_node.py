"""The real service and wrapper without HTCondor. This process stands in for the startd, and forks its starters.

On a made-up machine the kernel cannot set masks, so those two calls are stubbed there, and nothing else.
"""

import json
import multiprocessing
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from plugins.module_utils import service_client, wrapper
from plugins.module_utils.policy import Policy
from plugins.module_utils.rollout.machine import system_python
from plugins.plugin_utils import programs

PYTHON = os.path.realpath(sys.executable)
NOBODY = 65534
FORK = multiprocessing.get_context("fork")
_HISTORY = {}  # in a starter's process
MASKS_ON_PAPER = """
import os
masks = {{}}
os.sched_getaffinity = lambda pid: os.kill(pid, 0) or masks.get(pid, {})
os.sched_setaffinity = lambda pid, cpus: masks.update({{pid: set(cpus)}})
"""
FLOOD = """
import socket, sys
refused = False
for _ in range(2_000_000):
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(sys.argv[1])
            connection.send(b"status 1\\n")
        except OSError:
            pass
        if not refused and connection.recv(99).startswith(b"fail too many"):
            refused = print("refused", flush=True) is None
"""


class MockNode:
    def __init__(self, directory, machine=None, python=PYTHON, **policy):
        self.directory, self.machine = Path(directory), machine
        self.directory.chmod(0o755)
        self.socket, self.claims = str(self.directory / "socket"), self.directory / "claims"
        self.sysroot = machine.write(self.directory / "sysroot") if machine else "/"
        self.starters, self.service = [], None
        install(self.directory / "docker", programs.docker("/no/docker", "/no/htcondor"))
        sources, stand_in = programs.command_sources(), str(self.directory / Path(system_python()).name)
        job_wrapper = programs.wrapper(system_python(), self.socket, stand_in=stand_in)
        if machine:
            sources["__main__.py"] = MASKS_ON_PAPER.format(set(machine.topology.online)) + sources["__main__.py"]
            job_wrapper = job_wrapper.replace("\nmain(", "\nposix.sched_setaffinity = lambda *_: None\nmain(")
        self.command = install(self.directory / "corepin", programs.as_zipapp(sources, python))
        self.wrapper = install(self.directory / "wrapper", job_wrapper)
        self.set_policy(**policy)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(self.socket)
        self._listener.listen(256)
        os.chmod(self.socket, 0o666)
        self.start_service()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for starter in list(self.starters):
            starter.end()
        self.kill_service()
        self._listener.close()

    def set_policy(self, file="policy.json", **policy):
        new = self.directory / "policy.new"
        new.write_text(Policy(**{"execute_dirs": [str(self.directory / "execute")], **policy}).dumps())
        new.replace(self.directory / file)

    def start_service(self):
        """As systemd does it: the socket stays open between two runs."""
        files = {"policy": "policy.json", "holdover": "holdover.json", "switched-off": "off.conf"}
        files |= {name: name for name in ("claims", "attributes", "ready", "second-starts", "wrapper", "docker")}
        options = [f"--{name}={self.directory / file}" for name, file in files.items()]
        command = [self.command, "serve", *options, f"--sysroot={self.sysroot}", f"--startd={os.getpid()}"]
        with open(self.directory / "log", "a") as log:
            self.service = subprocess.Popen(
                ["sh", "-c", 'LISTEN_FDS=1 exec "$@" 3<&0', "sh", *command], stdin=self._listener, stderr=log
            )
        service_client.ask(self.socket, "check", timeout=60)

    def kill_service(self):
        self.service.kill()
        self.service.wait()

    @property
    def log(self):
        return (self.directory / "log").read_text()

    def status(self):
        return json.loads(service_client.ask(self.socket, "status", timeout=60))

    @property
    def attributes(self):
        """What the service last wrote for the slots' ads. Its last line is under `-`."""
        *lines, mark = (self.directory / "attributes").read_text().splitlines()
        return {**dict(line.split(" = ", 1) for line in lines), "-": mark}

    @contextmanager
    def flooded(self):
        """The user `nobody` asks as fast as it can. The block begins once the service refuses it."""
        command = [system_python(), "-IS", "-c", FLOOD, self.socket]
        with subprocess.Popen(command, user=NOBODY, cwd="/", stdout=subprocess.PIPE, text=True) as flood:
            try:
                assert flood.stdout.readline() == "refused\n"
                yield
            finally:
                flood.kill()

    def starter(self, cpus=1, machine_ad="", job_ad="", light=False):
        starter = LightStarter(self) if light else Starter(self)
        starter.scratch = self.directory / "execute" / f"dir_{starter.pid}"
        self.starters.append(starter)
        name = f'Name = "slot1_{starter.pid}@mock"\nCpus = {cpus}\nMemory = 128\n'
        starter.scratch.mkdir(parents=True, exist_ok=True)
        (starter.scratch / ".machine.ad").write_text(machine_ad + name)
        (starter.scratch / ".job.ad").write_text(f"{job_ad}ClusterId = {starter.pid}\nProcId = 0\n")
        return starter


class Starter:
    """A process with a starter's name, which calls the functions that it is sent."""

    def __init__(self, node):
        self.node = node
        self._pipe, theirs = FORK.Pipe()
        self.pid = os.fork()
        if not self.pid:
            _be_starter(theirs)
        theirs.close()
        self.result()

    def send(self, function, *arguments):
        self._pipe.send((function, arguments))

    def result(self):
        return self._pipe.recv()

    def call(self, function, *arguments):
        self.send(function, *arguments)
        return self.result()

    def ask(self, request="claim"):
        """The service's reply to a child of this starter, as `{"set COREPIN_CPUS": "0-3", ...}`."""
        return self.call(ask_from_child, self.node.socket, request)

    def listen(self, deaf_to=0, folder="."):
        """Takes Chirp's delayed updates from now on, but hangs up on the first `deaf_to` callers."""
        (self.scratch / folder).mkdir(exist_ok=True)
        (self.scratch / folder / ".chirp.config").write_text(f"127.0.0.1 {self.call(_serve_chirp, deaf_to)} secret\n")
        return self

    @property
    def history(self):
        return self.call(_history)

    def placed(self):
        """Asks for a claim, and returns what that has put in the job's history."""
        self.listen().ask()
        return self.history

    def launch(self, *command, wrapped=True, **environment):
        """Starts a job as nobody, and returns its first line of output."""
        return self.call(first_line, [self.node.wrapper, *command] if wrapped else command, environment)

    def end(self):
        os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        self._pipe.close()
        self.node.starters.remove(self)
        shutil.rmtree(self.scratch)


class LightStarter(Starter):
    """A shell that can only `ask`, once, through nc. It costs a fraction of a fork of this process."""

    def __init__(self, node):
        self.node = node
        self._pipe, theirs = socket.socketpair()
        script = 'printf condor_starter > /proc/$$/comm; read go; echo claim 1 | nc -U "$0"; read forever'
        wiring = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), target) for target in (0, 1)]
        with theirs:
            self.pid = os.posix_spawn(
                "/bin/sh", ["sh", "-c", script, node.socket], {}, file_actions=wiring, setpgroup=0
            )

    def ask(self):
        self._pipe.settimeout(60)
        self._pipe.send(b"go\n")
        with self._pipe.makefile() as reply:
            return _instructions(takewhile(str.strip, reply))


def install(path, content):
    path.write_bytes(os.fsencode(content))
    path.chmod(0o755)
    return str(path)


def first_line(command, environment):
    job = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, user=NOBODY, cwd="/")
    return job.stdout.readline().strip()


def ask_from_child(service, request):
    reader, writer = os.pipe()
    child = os.fork()
    if not child:
        wrapper.TIMEOUT_SECONDS = 60  # whether answers come in time is for the benchmark to show
        with suppress(OSError):
            os.write(writer, b"\n".join(wrapper.ask(service, f"{request} 1".encode())))
        os._exit(0)
    os.close(writer)
    with open(reader) as reply:
        instructions = _instructions(reply)
    os.waitpid(child, 0)
    return instructions


def _instructions(reply):
    lines = (line.rstrip("\n").split(" ", 2) for line in reply)
    return {" ".join(words[:2]): "".join(words[2:]) for words in lines if words[0] not in ("", "mask")}


def _serve_chirp(deaf_to):
    def serve():
        for _ in range(deaf_to):
            listener.accept()[0].close()
        while True:
            with listener.accept()[0] as caller, caller.makefile() as lines:
                for line in lines:
                    verb, name, *value = line.rstrip("\n").split(" ", 2)
                    if verb == "set_job_attr_delayed":
                        _HISTORY[name] = json.loads(value[0].replace("\\ ", " "))
                    caller.sendall(b"0\n")

    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=serve, daemon=True).start()
    return listener.getsockname()[1]


def _history():
    return _HISTORY


def _be_starter(pipe):
    try:
        os.setpgid(0, 0)
        Path("/proc/self/comm").write_text("condor_starter")
        pipe.send("ready")
        while True:
            function, arguments = pipe.recv()
            pipe.send(function(*arguments))
    finally:
        os._exit(0)
