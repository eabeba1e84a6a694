import pytest

from lab import node


@pytest.fixture(autouse=True)
def guest(pool):
    """2 sockets of 4 cores with 2 threads. Node 0 is CPUs 0-7, and a core's threads are adjacent."""
    host = pool["guest"]
    node.set_patience(host, node.EMULATED_PATIENCE)
    yield host
    node.set_patience(host, node.USUAL_PATIENCE)  # or the service would be restarted to get it back
