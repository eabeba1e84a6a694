"""A Windows node on Linux: real PowerShell and condor_config_val, with stand-ins for Windows and for the startd."""

import json
import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

from tests.machines import Machine
from tests.windows import winnt

CHECKOUT = Path(__file__).parents[2]
STAND_INS = Path(__file__).parent / "stand_ins"
MACHINE = Machine(sockets=2, cores=4, threads=2, siblings="adjacent")


class Node:
    def __init__(self, directory):
        tools = subprocess.check_output([CHECKOUT / "lab" / "windows.sh"], text=True).strip()
        self.pwsh = f"{tools}/pwsh"
        self.directory = directory
        self.root = directory / "condor"
        self.config = self.root / "config" / "zz-corepin.conf"
        (directory / "John Doe").mkdir()
        self.environment = {
            **os.environ,
            "NODE": str(self.root),
            "CONDOR_CONFIG": str(self.root / "condor_config"),
            "OMP_NUM_THREADS": "16",  # HTCondor detects that many CPUs
            "PATH": f"{STAND_INS}/bin:{os.environ['PATH']}:{tools}",
            "PSModulePath": str(STAND_INS / "modules"),
            "LD_LIBRARY_PATH": str(directory),
            "TMPDIR": str(directory / "John Doe"),
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "POWERSHELL_UPDATECHECK": "Off",
            # PowerShell starts sooner without these two.
            "DOTNET_TC_CallCounting": "0",
            "DOTNET_EnableWriteXorExecute": "0",
        }
        compile_ = ["gcc", "-shared", "-fPIC", f'-DREPLY="{self.root}/processors"', STAND_INS / "kernel32.c"]
        subprocess.run([*compile_, "-o", directory / "kernel32.dll"], check=True)
        ansible = find_spec("ansible").submodule_search_locations[0]
        self.host = subprocess.Popen(
            [self.pwsh, "-NoProfile", "-File", STAND_INS / "host.ps1", ansible, CHECKOUT / "plugins"],
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def reset(self):
        """As the installer leaves it: the config directory is named, but not made."""
        shutil.rmtree(self.root, ignore_errors=True)
        self.write("processors", winnt.reply(MACHINE.topology))
        self.write(
            "condor_config",
            "DETECTED_PHYSICAL_CPUS = 8\r\nDETECTED_MEMORY = 65536\r\n"
            "LOG = $(CONFIG_ROOT)\r\nLOCAL_CONFIG_DIR = $(CONFIG_ROOT)/config\r\n"
            "LOCAL_CONFIG_FILE = $(CONFIG_ROOT)/condor_config.local\r\n",
        )
        self.write("condor_config.local", "")
        self.write(".startd_address", "<startd>\r\n$CondorVersion$\r\n")
        self.write("on_reconfig", "")
        self.write("digest", "#")
        self.start_startd(16)

    def start_startd(self, cpus, pid=4242):
        self.write("processes", f"condor_startd.exe {pid}\ncondor_starter.exe 8\n")
        self.write(
            "ads",
            f'Name = "slot1"\nSlotID = 1\nPartitionableSlot = true\nTotalSlotCpus = {cpus}\nTotalCpus = {cpus}.0\n',
        )

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def value(self, knob):
        return subprocess.check_output(["condor_config_val", knob], env=self.environment, text=True).strip()

    def run(self, module, **arguments):
        path = self.directory / "arguments.json"
        path.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": {**arguments, "_ansible_no_log": True}}))
        print(json.dumps({"module": module, "arguments": str(path)}), file=self.host.stdin, flush=True)
        return json.loads(self.host.stdout.readline())
