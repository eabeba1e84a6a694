"""Reads the kernel's small text files, on this machine or in a copy of its sys/ and proc/."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TypeVar

from .. import cpulist
from .model import Cpus, TopologyError

T = TypeVar("T")

CPU_DIR = "sys/devices/system/cpu"
NODE_DIR = "sys/devices/system/node"


def parse_mask(text: str) -> Cpus:
    """Returns the CPUs in a mask of comma-separated hexadecimal words of 32 bits, highest word first.

    A word may be short, and hwloc leaves a word empty if it is zero.
    """
    words = (int(word or "0", 16) for word in reversed(text.split(",")))
    return frozenset(
        32 * index + bit for index, word in enumerate(words) for bit in range(word.bit_length()) if word >> bit & 1
    )


class Files:
    """Reads files below a sysroot.

    An absent file reads as None. A file that is unreadable or makes no sense raises `TopologyError`.
    """

    def __init__(self, sysroot: str) -> None:
        self.sysroot = sysroot

    def path(self, name: str) -> str:
        """Returns the full path of a file below the sysroot."""
        return f"{self.sysroot.rstrip('/')}/{name.lstrip('/')}"

    def read(self, name: str, parse: Callable[[str], T], size: int = -1) -> T | None:
        """Returns what `parse` makes of the file's stripped text, or None if the file is absent.

        If `size` is given, only that many bytes are read.
        """
        try:
            with open(self.path(name), "rb", buffering=0) as file:
                return parse(os.fsdecode(file.read(size)).strip("\0 \n"))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise TopologyError(f"cannot read {self.path(name)}: {error.strerror}") from error
        except ValueError as error:
            raise TopologyError(f"cannot make sense of {self.path(name)}: {error}") from error

    def text(self, name: str, size: int = -1) -> str:
        """Returns the file's stripped text, or an empty string if the file is absent."""
        return self.read(name, str, size) or ""

    def cpus(self, *names: str) -> Cpus | None:
        """Returns the CPUs in the first of these files that exists, or None if none does.

        A file whose name ends in `list` holds a CPU list, and any other file holds a mask.
        """
        sets = (self.read(name, cpulist.parse if name.endswith("list") else parse_mask) for name in names)
        return next((cpus for cpus in sets if cpus is not None), None)

    def entries(self, folder: str) -> list[str]:
        """Returns the sorted names in a directory, or an empty list if the directory is absent."""
        try:
            return sorted(os.listdir(self.path(folder)))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise TopologyError(f"cannot list {self.path(folder)}: {error.strerror}") from error

    def numbered(self, folder: str, prefix: str) -> list[int]:
        """Returns the sorted numbers of a directory's entries with this prefix, such as 0 and 1 for cpu0 and cpu1."""
        tails = (entry[len(prefix) :] for entry in self.entries(folder) if entry.startswith(prefix))
        return sorted(int(tail) for tail in tails if tail.isdecimal())

    def cpus_sharing_cache(self, cpu: int, level: int) -> Cpus | None:
        """Returns the CPUs that share this CPU's data cache of that level, or None if it has no such cache.

        Each cache's `level` file is read, since the number of its directory says nothing about its level.
        """
        for index in reversed(self.numbered(f"{CPU_DIR}/cpu{cpu}/cache", "index")):
            at = f"{CPU_DIR}/cpu{cpu}/cache/index{index}"
            if self.read(f"{at}/level", int) == level and self.text(f"{at}/type") != "Instruction":
                return self.cpus(f"{at}/shared_cpu_map", f"{at}/shared_cpu_list")
        return None

    def cpuinfo(self, size: int = -1) -> list[dict[str, str]]:
        """Returns the records of /proc/cpuinfo, or only those in its first `size` bytes.

        The whole file is slow to read on a large machine.
        """
        return [
            {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in record.splitlines())}
            for record in self.text("proc/cpuinfo", size).split("\n\n")
        ]

    def first_cpuinfo(self) -> dict[str, str]:
        """Returns the record of the first CPU in /proc/cpuinfo."""
        return self.cpuinfo(4096)[0]
