import pytest


@pytest.fixture
def guest(pool):
    """2 sockets of 4 cores with 2 threads. Node 0 is CPUs 0-7, and a core's threads are adjacent."""
    return pool["guest"]
