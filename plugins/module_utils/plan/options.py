"""Reads the `execute_node_*` options, in all the ways in which inventories really spell them.

Each private reader takes a value from an inventory and returns the option's value. If it cannot, it raises a ValueError
that tells the admin what to write.
"""

from __future__ import annotations

import ast
import difflib
import posixpath
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Any

from .. import cpulist
from ..placement.allocator import MAX_OVERSUBSCRIPTION
from ..placement.request import CONFINES, FILLS, LENDS
from .errors import PlanError

MAX_EXPRESSION = 500
OVERSUBSCRIPTION_HINT = "this is the number of jobs that share a CPU, so a quarter of a CPU for each job is 4"

_ARITHMETIC = (ast.Expression, ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Constant, ast.Name, ast.Attribute)
_CONDITIONS = (ast.Call, ast.Compare, ast.Lt, ast.Gt, ast.Load)


def _word(value: object) -> str:
    """Returns the value as lower-case text without surrounding space."""
    return str(value).strip().lower()


def _choice(*choices: str) -> Callable[[object], str]:
    """Returns a reader that accepts one of these words, also with hyphens or spaces for underscores."""

    def read(value: object) -> str:
        word = re.sub(r"[- ]", "_", _word(value))
        if word not in choices:
            raise ValueError(f"choose one of {', '.join(choices)}")
        return word

    return read


def _boolean(value: object) -> bool:
    if _word(value) in ("true", "yes", "on", "1", "y", "t"):
        return True
    if _word(value) in ("false", "no", "off", "0", "n", "f"):
        return False
    raise ValueError("write true or false")


def _count(value: object) -> int:
    """Reads a whole number, where "none" means 0."""
    match = re.fullmatch(r"([0-9]{1,9})(\.0*)?|none", _word(value))
    if not match:
        raise ValueError("write a whole number, 0 or more")
    return int(match[1] or 0)


def _factor(value: object) -> Fraction:
    """Reads an oversubscription factor, such as 4 or 1.5."""
    if re.fullmatch(r"[0-9]{0,9}\.?[0-9]{1,20}", _word(value)):
        factor = Fraction(_word(value))
        if 0 < factor <= MAX_OVERSUBSCRIPTION:
            return factor
    raise ValueError(
        f"write a number above 0 and up to {MAX_OVERSUBSCRIPTION}, such as 4 or 1.5; {OVERSUBSCRIPTION_HINT}"
    )


def _cpus(value: object) -> frozenset[int]:
    """Reads a list of CPUs, such as "0-3,8"."""
    return cpulist.parse([] if _word(value) == "none" else value)


def _accounts(value: object) -> tuple[str, ...]:
    """Reads account names from a list or a text, and returns them sorted."""
    if _word(value) == "none":
        return ()
    items = value if isinstance(value, (list, tuple)) else [value]
    names = [name for item in items for name in str(item).replace(",", " ").split()]
    for name in names:
        if not re.fullmatch(r"[\w.][\w.@\\$-]{0,255}", name):
            raise ValueError(f"{name[:40]!r} is not an account name; list the accounts that jobs run as")
    return tuple(sorted(set(names)))


def _cgroup_name(value: object) -> str:
    """Reads the name for BASE_CGROUP, and returns "" for "none"."""
    name = str(value).strip()
    if isinstance(value, bool) or not re.fullmatch(r"/?\w[\w.@-]{0,99}(/\w[\w.@-]{0,99}){0,9}", name, re.ASCII):
        raise ValueError("write a cgroup name of letters, digits and . _ @ - /, or none to switch cgroups off")
    return "" if name.lower() == "none" else name


def _directory(value: object) -> str:
    """Reads the absolute path of the metrics directory, and returns "" if metrics are switched off."""
    path = str(value).strip()
    if _word(value) in ("none", "false", "no", "off"):
        return ""
    if path.endswith(".prom"):
        raise ValueError("name the directory; the file in it is corepin.prom")
    if not re.fullmatch(r"/[\w ./@+=,:-]{1,250}", path) or ".." in path.split("/") or not path.strip("/."):
        raise ValueError("write the whole path of a directory, such as /var/lib/prometheus/node-exporter")
    return posixpath.normpath(path)


def _memory_policy(value: object) -> str:
    if _word(value) == "soft":
        raise ValueError("HTCondor would silently set no limit; choose hard, custom or none")
    return _choice("hard", "custom", "none")(value)


def _mebibytes(value: object) -> str:
    """Reads a memory limit in MiB, which is a number or an arithmetic expression, and returns it as text.

    Only arithmetic that ClassAds and Python read alike is accepted. Python then checks the syntax, since HTCondor's own
    check lets broken expressions through.
    """
    text = re.sub(r"\b[0-9]+(_[0-9]+)+\b", lambda number: number[0].replace("_", ""), str(value).strip())
    if text.lower() in ("none", "no", "off", "unlimited", "max", "false", "true"):
        raise ValueError("leave it unset to keep HTCondor's limit, or set cgroup_memory_policy to none for no limit")
    remedy = "write MiB as a number, or as arithmetic over slot attributes such as 'Memory * 1.25'"
    if isinstance(value, bool) or len(text) > MAX_EXPRESSION or not re.fullmatch(r"[\w .,()<>*/+-]+", text, re.ASCII):
        raise ValueError(remedy)
    try:
        parts = ast.walk(ast.parse(text, mode="eval"))
    except SyntaxError:
        raise ValueError(remedy) from None
    if not all(isinstance(part, _ARITHMETIC + _CONDITIONS) for part in parts):
        raise ValueError(remedy)
    return text


def _seconds(value: object, most_days: int = 30) -> int:
    """Reads a duration such as 90, 30m or 3d, and returns it in seconds."""
    match = re.fullmatch(r"([0-9]{1,8}(?:\.[0-9]+)?) ?(|s|sec|seconds?|m|min|minutes?|h|hours?|d|days?)", _word(value))
    if not match:
        raise ValueError("write seconds, or a time such as 30m, 12h or 3d")
    seconds = round(float(match[1]) * {"m": 60, "h": 3600, "d": 86400}.get(match[2][:1], 1))
    if seconds > most_days * 86400:
        raise ValueError(f"write {most_days} days at most")
    return seconds


def _deadline(value: object) -> int | None:
    """Reads the seconds after which a restart evicts jobs, and returns None for no deadline."""
    if _word(value) in ("none", "never"):
        return None
    if not (seconds := _seconds(value, most_days=365)):
        raise ValueError("0 could mean no deadline, or evicting at once; write none, or 1")
    return seconds


def _time_in_line(value: object) -> int | None:
    """Reads the seconds for which a node may wait in line for its restart, and returns None for no limit."""
    if _word(value) in ("none", "never"):
        return None
    if (seconds := _seconds(value)) < 60:
        raise ValueError("write a minute or more, with its unit, such as 6h")
    return seconds


def _count_or_percentage(value: object) -> str:
    """Reads a number of nodes such as "3", or a percentage such as "10%", and returns it as text."""
    text = _word(value).replace(" ", "")
    if not re.fullmatch(r"[1-9][0-9]{0,5}|(100|[1-9]?[0-9](\.[0-9]+)?)%", text) or not float(text.rstrip("%")):
        raise ValueError("write a number of nodes from 1 to 999999, or a share such as 10%")
    return text


def _whole_machine(value: object) -> str:
    """Reads what happens to small jobs when a whole-machine job arrives."""
    return "off" if _word(value) in ("false", "no", "none") else _choice("wait", "suspend", "preempt", "off")(value)


def _lending(value: object) -> str:
    """Reads which jobs may borrow idle CPUs."""
    return "none" if _word(value) in ("false", "no", "off") else _choice(*LENDS)(value)


def _option(read: Callable[[object], object], default: object = None) -> Any:
    """Returns a field of Options whose value the function `read` takes from an inventory."""
    return field(default=default, metadata={"read": read})


@dataclass(frozen=True)
class Options:
    """An Options object holds the role's variables, without their prefix `execute_node_`.

    None stands for an option that is unset. It then follows the site, HTCondor, or the other options.
    """

    affinity: str = _option(_choice("wrapper", "native", "static", "none"), "wrapper")
    confine: str = _option(_choice(*CONFINES), CONFINES[0])
    fill: str = _option(_choice(*FILLS), FILLS[0])
    oversubscription: Fraction | None = _option(_factor)
    shared_cores: int = _option(_count, 0)
    lend_cpus: str | None = _option(_lending)
    count_hyperthreads: bool | None = _option(_boolean)
    reserved_cpus: frozenset[int] = _option(_cpus, frozenset())
    reserved_cores: int = _option(_count, 0)
    cpu_count: str = _option(_choice("measured", "detected"), "measured")
    slots: str = _option(_choice("keep", "partitionable", "per_numa", "per_socket", "static"), "keep")
    whole_machine: str | None = _option(_whole_machine)
    cgroup_base: str | None = _option(_cgroup_name)
    cgroup_memory_policy: str | None = _option(_memory_policy)
    cgroup_memory_hard_limit: str | None = _option(_mebibytes)
    cgroup_memory_low_limit: str | None = _option(_mebibytes)
    cgroup_swap: bool | None = _option(_boolean)
    cpu_quota: bool = _option(_boolean, False)
    memory_binding: str = _option(_choice("local", "bind"), "local")
    make_room: bool | None = _option(_boolean)
    adopt: bool = _option(_boolean, False)
    exempt_users: tuple[str, ...] = _option(_accounts, ())
    allow_opt_out: bool = _option(_boolean, False)
    on_pin_failure: str = _option(_choice("run", "refuse"), "run")
    metrics_dir: str = _option(_directory, "")
    push_counts: bool = _option(_boolean, False)
    restart: str = _option(_choice("never", "peaceful", "drain"), "never")
    restart_deadline: int | None = _option(_deadline)
    restart_wait: int = _option(_seconds, 60)
    restart_within: int | None = _option(_time_in_line)
    max_unavailable: str = _option(_count_or_percentage, "10%")
    state: str = _option(_choice("present", "absent"), "present")

    @property
    def lending(self) -> str:
        """Returns which jobs may borrow idle CPUs, which is `lend_cpus` if that is set.

        The default is gpu_jobs. With cpu_quota it is none, since a quota keeps each job to what it asked for.
        """
        return self.lend_cpus or ("none" if self.cpu_quota else "gpu_jobs")

    @property
    def makes_room(self) -> bool:
        """Returns whether the service may move running jobs to free CPUs for others. It may by default."""
        return self.make_room is not False

    @classmethod
    def read(cls, given: Mapping[str, object]) -> Options:
        """Returns the options that `given` sets, and raises PlanError for an unknown name or a bad value.

        Null and empty text leave an option unset. Names that begin with `corepin_` set nothing, but an admin may write
        `corepin_fill` and mean `execute_node_fill`. Such a name raises PlanError if it asks for a value other than the
        default while the real option is still at its default.
        """
        readers = {option.name: option.metadata["read"] for option in fields(cls)}
        values = {}
        for name, value in given.items():
            if name.startswith("corepin_"):  # The playbooks' own variables have this prefix.
                continue
            if name not in readers:
                close = difflib.get_close_matches(name, readers, n=1)
                hint = f"did you mean {close[0]}?" if close else f"the options are {', '.join(readers)}"
                raise PlanError(name, value, f"there is no such option; {hint}")
            if value is not None and _word(value):
                try:
                    values[name] = readers[name](value)
                except ValueError as error:
                    raise PlanError(name, value, str(error)) from None
        options = cls(**values)
        for name, read in readers.items():
            stray = f"corepin_{name}"
            if stray in given and getattr(options, name) == getattr(cls, name):
                with suppress(ValueError):
                    if read(given[stray]) == getattr(cls, name):
                        continue
                raise PlanError(name, None, f"{stray} is set, but has no effect; name it execute_node_{name}")
        return options
