"""These tests run the assembled programs. They need root, to start jobs as another user."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from lab.mock_node import MockNode
from tests.machines import Machine

TWO_SOCKETS = Machine(sockets=2, cores=4, threads=2, siblings="adjacent")


@pytest.fixture
def public_dir():
    """Unlike tmp_path, other users can reach it, and it is short enough for a socket's path."""
    directory = tempfile.mkdtemp()
    os.chmod(directory, 0o755)
    yield Path(directory)
    shutil.rmtree(directory)


@pytest.fixture
def make_node(public_dir):
    """The service runs on the Python of the tests, and jobs start through the system's, which any user can run."""
    with ExitStack() as stack:
        yield lambda machine=TWO_SOCKETS, **policy: stack.enter_context(MockNode(public_dir, machine, **policy))


@pytest.fixture
def node(make_node):
    return make_node()
