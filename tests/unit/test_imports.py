"""Imports in module_utils point one way, so that there is an order to read it in."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

from plugins.plugin_utils.programs import command_sources

ROOT = Path(__file__).parents[2] / "plugins" / "module_utils"
# A package may import those in the rows above its own. The modules at the top level come first.
LAYERS = [
    [""],
    ["topology", "condor"],
    ["placement"],
    ["placement.make_room", "placement.lending"],
    ["plan"],
    ["restart"],
    ["rollout", "analysis.history"],
    ["analysis.replay", "analysis.trial"],
    ["analysis.measurement"],
    ["service.support", "service.cgroups"],
    ["service.jobs"],
    ["service.claims"],
    ["service.enforce", "service.measure"],
    ["service.publish"],
    ["service.assign"],
    ["service"],
    ["cli"],
]
LAYER = {package: number for number, row in enumerate(LAYERS) for package in row}
MODULES = {".".join(file.relative_to(ROOT).with_suffix("").parts): file for file in ROOT.rglob("*.py")}


def package_of(module):
    return module.rpartition(".")[0]


def imported_by(module):
    """Wherever the statement stands: in a function, or under TYPE_CHECKING."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            source = resolve_name("." * node.level + (node.module or ""), package_of(f"root.{module}"))
            found |= {source, *(f"{source}.{alias.name}" for alias in node.names)}
    return {name.removeprefix("root.") for name in found} & MODULES.keys()


@pytest.mark.parametrize("package", sorted(set(map(package_of, MODULES))))
def test_a_package_imports_only_from_the_layers_above(package):
    others = {package_of(name) for module in MODULES if package_of(module) == package for name in imported_by(module)}

    assert [other for other in others - {package} if LAYER[other] >= LAYER[package]] == []


def test_no_modules_import_each_other_in_a_circle():
    order = list(TopologicalSorter({module: imported_by(module) for module in MODULES}).static_order())

    assert order.index("placement.allocator") < order.index("placement.make_room.decision")


def test_the_nodes_program_has_what_its_commands_import_and_nothing_of_the_rollout():
    packed = {name.removeprefix("corepin/").removesuffix(".py").replace("/", ".") for name in command_sources()}
    modules = packed & MODULES.keys()

    assert "service.server" in modules
    assert all(imported_by(module) <= modules for module in modules)
    assert not [module for module in modules if module.startswith("rollout")]
