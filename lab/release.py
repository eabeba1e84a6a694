"""An earlier release of the collection, from this repository's history."""

import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
COMMITS = {"0.1.1": "a09087d", "0.2.0": "5a35c19", "0.3.0": "315dbd5"}


def install(version, directory):
    """Returns a path for ANSIBLE_COLLECTIONS_PATH."""
    collection = Path(directory, "ansible_collections", "corepin", "htcondor")
    collection.mkdir(parents=True)
    archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", COMMITS[version]])
    subprocess.run(["tar", "-x", "-C", collection], input=archive, check=True)
    return str(directory)
