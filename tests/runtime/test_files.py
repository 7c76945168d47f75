"""`atomic_write` replaces only what it may, and leaves no temporary files."""

import os

import pytest

from mnistlib.runtime.files import atomic_write


@pytest.fixture(autouse=True, params=["unnamed temporary file", "named temporary file"])
def select_implementation(request, monkeypatch):
    if request.param == "named temporary file":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)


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


def test_only_stale_temporary_files_are_removed(tmp_path):
    stale, active, unrelated = (
        tmp_path / name for name in [f".{'a' * 32}.part", f".{'b' * 32}.part", ".a.part"]
    )
    for path in (stale, active, unrelated):
        path.touch()
    for path in (stale, unrelated):
        os.utime(path, (0, 0))
    with atomic_write(tmp_path / "a"):
        pass
    assert set(tmp_path.iterdir()) == {active, unrelated, tmp_path / "a"}
