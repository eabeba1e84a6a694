"""Asks the running startd itself, so that the answer depends on no collector and is never stale."""

from __future__ import annotations

from collections.abc import Iterable

from .. import kernel
from . import classad, tools
from .classad import Ad


def address(address_file: str) -> str:
    """Returns the startd's address from its address file, and raises CondorError if there is none."""
    sinful = kernel.read(address_file).partition("\n")[0]
    if not sinful:
        raise tools.CondorError(f"the startd has not written its address to {address_file}")
    return sinful


def query(address_file: str, attributes: Iterable[str], constraint: str = "true") -> list[str]:
    """Returns the arguments that make `condor_status` ask the startd for these attributes of its slots."""
    return ["-constraint", constraint, "-direct", address(address_file), "-long", "-attributes", ",".join(attributes)]


def slot_ads(
    address_file: str, attributes: Iterable[str], directory: str = "", timeout: float = 30, constraint: str = "true"
) -> list[Ad]:
    """Returns these attributes of each slot that meets `constraint`, or raises CondorError if the query fails.

    `directory` is searched first for condor_status.
    """
    arguments = query(address_file, attributes, constraint)
    return list(classad.split(tools.run("condor_status", *arguments, directory=directory, timeout=timeout)))


def machine(address_file: str) -> str:
    """Returns the node's name in the pool, which is the attribute Machine of its slots."""
    return "".join(ad.string("Machine") for ad in slot_ads(address_file, ["Machine"])[:1])


def is_set_at_run_time(address_file: str, knob: str) -> bool:
    """Returns whether the knob was set with `condor_config_val -rset`. A restart forgets such a setting."""
    answer = tools.run("condor_config_val", "-address", address(address_file), "-startd", "-verbose", knob)
    return "at: <runtime>" in answer
