"""Reads HTCondor's configuration through HTCondor's own parser, also with our file left out or replaced.

A knob is a configuration variable. A trial is the configuration as it would be if our file held another text.
"""

from __future__ import annotations

import copy
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .. import paths
from . import tools

_ENTRY = re.compile(r"^([\w.]+) (?:= ?(.*)|@=(\w+)\n((?:.*\n)*?)@\3)\s*\n # at: (.*)$", re.MULTILINE)
# Submit templates and transforms are scripts, which can fail to expand outside the program that runs them.
_NOT_SCRIPTS = "^(?!.*(TEMPLATE|TRANSFORM|ROUTE))"
_TRIAL_FILE_NAME = f"{paths.CONFIG_NAME}-trial"


class Knob(NamedTuple):
    """A Knob is the expanded value of a configuration variable, with the place that sets it."""

    value: str
    origin: str  # This is "FILE, line N", or a word such as "<Default>".

    @property
    def is_built_in(self) -> bool:
        """Returns whether the value comes from HTCondor itself, and not from a file or the environment."""
        return self.origin.startswith("<") and not self.origin.startswith("<Environment")


class Config:
    """A Config is HTCondor's configuration as the startd and its starters would read it now."""

    def __init__(
        self,
        root: str | None = None,
        real_paths: Iterable[tuple[str, str]] = (),
        variables: Mapping[str, str] | None = None,
    ) -> None:
        """Reads the configuration with condor_config_val, starting from the file `root` if that is given.

        `variables` is the daemons' environment. `real_paths` pairs each temporary path of a trial with the real path
        that answers and errors are to show instead.
        """
        self.variables = variables
        self._common_arguments = ["-subsystem", "STARTD", *(["-root-config", root] if root else [])]
        self._real_paths = list(real_paths)
        dump = self._ask("-dump", "-verbose", "-expand", _NOT_SCRIPTS)
        self.knobs = {
            name.upper(): Knob((line or lines).strip(), origin) for name, line, _, lines, origin in _ENTRY.findall(dump)
        }
        # STARTD.START beats START wherever it stands, so `knobs` gets its value under the plain name too. Left out are
        # built-in values, and those that close the node for a restart; see restart/gate.py.
        for name, knob in list(self.knobs.items()):
            prefix, _, plain = name.partition(".")
            if prefix in ("STARTD", "STARTER") and not knob.is_built_in and not knob.origin.startswith(paths.CLOSING):
                self.knobs[plain] = knob

    def get(self, name: str) -> str:
        """Returns the knob's expanded value, or "" if it has none."""
        return self.knobs.get(name.upper(), Knob("", "")).value

    def words(self, name: str) -> list[str]:
        """Returns the items of a knob that holds a list."""
        return self.get(name).replace(",", " ").split()

    def is_set(self, name: str) -> bool:
        """Returns whether the knob has a value that is not empty and comes from a file or the environment."""
        return bool(self.get(name)) and not self.knobs[name.upper()].is_built_in

    def integer(self, name: str, default: int = 0) -> int:
        """Returns the value of a knob that holds a number, a boolean or an expression, as an integer.

        An unset or empty knob gives `default`. A value that is none of these raises CondorError.
        """
        text = self.get(name)
        value = {"": str(default), "true": "1", "false": "0"}.get(text.lower(), text)
        return int(value if value.isdigit() else self._ask("-macro", f"$INT({name})"))

    def evaluate(self, expression: str) -> int:
        """Returns the number that a ClassAd expression gives, and raises CondorError if it gives none."""
        with self.trial(f"COREPIN_EXPRESSION = {expression}\n") as trial:
            return trial.integer("COREPIN_EXPRESSION")

    @property
    def reads_directories_first(self) -> bool:
        """Returns whether HTCondor reads the config directories before the local config files.

        It does so if LOCAL_CONFIG_DIR is built in, or comes from the environment or the root config file.
        """
        origin = self.knobs["LOCAL_CONFIG_DIR"].origin
        return origin.startswith(("<", f"{self._ask('-config').split()[0]},"))

    @property
    def own_file(self) -> str:
        """Returns the path of our file in the config directory."""
        return os.path.join(own_directory(self.get("LOCAL_CONFIG_DIR"), os.path.isdir), paths.CONFIG_NAME)

    def forcing(self, settings: Mapping[str, object]) -> Config:
        """Returns a copy in whose trials these settings override every file.

        The settings are passed as environment variables. The copy's own `knobs` stay as they were.
        """
        forced = copy.copy(self)
        forced.variables = {**(self.variables or {}), **{f"_CONDOR_{knob}": str(settings[knob]) for knob in settings}}
        return forced

    @contextmanager
    def trial(self, text: str) -> Iterator[Config]:
        """Yields this configuration as it would be if our file held `text`.

        The trial reads a mirror of the config directory, so the real one is not touched. It leaves out the file that
        closes the node for a restart.
        """
        directory = os.path.dirname(self.own_file)
        with tempfile.TemporaryDirectory() as scratch:
            root, mirror = Path(scratch, "root"), Path(scratch, "config.d")
            mirror.mkdir()
            for name in os.listdir(directory):
                (mirror / name).symlink_to(os.path.join(directory, name))
            (mirror / _TRIAL_FILE_NAME).write_text(text.replace(self.own_file, str(mirror / _TRIAL_FILE_NAME)))
            directories = [
                str(mirror) if Path(each) == Path(directory) else each for each in self.words("LOCAL_CONFIG_DIR")
            ]
            root.write_text(
                f"CONFIG_ROOT = {self.get('CONFIG_ROOT')}\n"
                f"include : {self._ask('-config').split()[0]}\n"
                f"LOCAL_CONFIG_DIR = {', '.join(directories)}\n"
                "LOCAL_CONFIG_DIR_EXCLUDE_REGEXP = "
                f"^({re.escape(paths.CONFIG_NAME)}|{re.escape(paths.CLOSING_HOOK_NAME)})\\z|$(LOCAL_CONFIG_DIR_EXCLUDE_REGEXP:^\\z)\n"
            )
            yield Config(
                str(root), [(str(mirror / _TRIAL_FILE_NAME), self.own_file), (str(mirror), directory)], self.variables
            )

    def _ask(self, *arguments: str) -> str:
        """Runs condor_config_val, and returns its output with real paths in place of temporary ones."""
        try:
            return self._with_real_paths(
                tools.run("condor_config_val", *self._common_arguments, *arguments, variables=self.variables)
            )
        except tools.CondorError as error:
            raise tools.CondorError(self._with_real_paths(str(error))) from None

    def _with_real_paths(self, text: str) -> str:
        for temporary, real in self._real_paths:
            text = text.replace(temporary, real)
        return text


def own_directory(local_config_dir: str, exists: Callable[[str], bool]) -> str:
    """Returns the directory for our files, which is the last in LOCAL_CONFIG_DIR that exists."""
    for directory in filter(exists, reversed(local_config_dir.replace(",", " ").split())):
        return directory
    raise tools.CondorError("LOCAL_CONFIG_DIR names no directory. Set it, for example to /etc/condor/config.d.")
