"""The recipes in examples/, one after the other, with a job under each."""

from pathlib import Path

from lab import node

RECIPES = Path(__file__).parents[3] / "examples/recipes"
EXPECTED = {"grid": ("l3_cache", "anywhere"), "campus": ("cpus", "local"), "gpu": ("cpus", "gpu_jobs")}


def test_each_recipe_takes_effect_without_a_restart_or_a_warning(pool):
    host = pool["node1"]
    for name, (confine, lending) in EXPECTED.items():
        output = pool.play(limit=host, flags=["--extra-vars", f"@{RECIPES}/{name}.yml"]).output
        job = pool.probe(on=host)
        status = node.status(host)

        assert "needs a restart" not in output and "execute_node_" not in output.partition("Notes:")[2], name
        assert (status["confine"], status["lend_cpus"], node.listed(job)["pinned"]) == (confine, lending, True)
        assert (len(job.cpus) == 1) == (confine == "cpus")
        if name == "campus":
            pool.wait(lambda: host.infra.file("/var/lib/prometheus/node-exporter/corepin.prom").exists, "the metrics")
        pool.finish(job)
