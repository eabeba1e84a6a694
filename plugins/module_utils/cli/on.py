"""`corepin on` resumes the pinning of new jobs after `corepin off`."""

from __future__ import annotations

import argparse

from .off import set_switch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Adds nothing, since this command takes no arguments."""


def run(args: argparse.Namespace) -> int:
    return set_switch("on")
