"""Writing a file whole or not at all."""

import errno
import os

import pytest

from plugins.module_utils import files


def test_a_full_disk_names_the_file_and_leaves_the_old_one(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (path := tmp_path / "policy.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=f"No space left on device: '{path}'"):
        files.write(path, b"new")

    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
