"""`corepin on`: takes `corepin off` back."""

from __future__ import annotations

import argparse

from .off import set_switch


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """This command has none."""


def run(args: argparse.Namespace) -> int:
    return set_switch("on")
