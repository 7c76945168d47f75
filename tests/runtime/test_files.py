"""`atomic_write` replaces only what it may, and leaves no temporary files."""

import pytest

from mnistlib.runtime.files import atomic_write


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "a").touch(0o600)
    mode = path.stat().st_mode
    with atomic_write(path) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_mode, list(tmp_path.iterdir())) == (b"new", mode, [path])


def test_a_read_only_file_is_not_replaced(tmp_path):
    (path := tmp_path / "a").touch(0o444)
    with pytest.raises(ValueError, match="read-only"), atomic_write(path) as file:
        file.write(b"new")
    assert path.read_bytes() == b""


def test_a_file_created_during_the_write_is_kept_without_overwrite(tmp_path):
    with pytest.raises(FileExistsError), atomic_write(path := tmp_path / "a", overwrite=False):
        path.write_bytes(b"other")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"other", [path])
