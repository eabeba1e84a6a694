"""Usage: python -m lab.sysroot JSON DIRECTORY

Lays out the sys/ and proc/ of a made-up machine, for a container to take for its own.
"""

import json
import sys

from tests.machines import Machine

if __name__ == "__main__":
    fields, directory = sys.argv[1:]
    root = Machine(**json.loads(fields)).write(directory)
    # Even if empty, this hides the real devices, whose local CPUs would contradict the machine.
    (root / "sys/bus/pci/devices").mkdir(parents=True, exist_ok=True)
