"""The manual's generated pages and its links."""

import re
from pathlib import Path

from plugins.module_utils import paths
from plugins.module_utils.plan import changes, config_file, planner
from plugins.module_utils.plan.options import Options
from plugins.module_utils.plan.site import Site
from plugins.module_utils.rollout import holdover
from tests.machines import Machine
from tools import reference

ROOT = Path(__file__).parents[2]


def test_the_roles_pages_are_current():
    pages = reference.pages()

    assert {path: path.read_text() for path in pages} == pages, "run `make docs`"


def default_config():
    plan = planner.plan(Machine(sockets=2).topology, Options(), Site(detected_cpus=16))
    sizing, path = holdover.sizing_of(plan.capacity, plan.slots), f"/etc/condor/config.d/{paths.CONFIG_NAME}"
    return config_file.render(plan.settings, sizing, paths.HOLDOVER_CONFIG, plan.after_site, path) + changes.comment(
        Options()
    )


def test_the_manual_shows_the_whole_file_that_a_node_gets():
    assert f"```\n{default_config()}```" in (ROOT / "docs/node.md").read_text()


def test_links_between_pages_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"


def test_the_recipes_page_shows_each_recipes_file():
    page, files = (ROOT / "docs/recipes.md").read_text(), sorted(ROOT.glob("examples/recipes/*.yml"))

    assert sorted(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)) == sorted(file.read_text()[4:] for file in files)
    assert len(files) == 3
