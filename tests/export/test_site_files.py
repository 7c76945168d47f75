"""What `export site` writes and refuses. tests/browser/test_site.py runs the result."""

import hashlib
import io
import subprocess
import sys
import tarfile
import zipfile

import pytest

import mnistlib as ml
from mnistlib.cli import main
from mnistlib.export import site_runtime
from mnistlib.export.output import create_zip


@pytest.fixture
def runtime_directory(tmp_path, monkeypatch):
    """A directory of mock archives, whose checksums are pinned."""
    directory = tmp_path / "runtime"
    directory.mkdir()
    with tarfile.open(directory / site_runtime.PYODIDE_ARCHIVE, "w:gz") as archive:
        for name in site_runtime.PYODIDE_FILE_NAMES:
            archive.addfile(tarfile.TarInfo(f"package/{name}"), io.BytesIO())
    (directory / site_runtime.NUMPY_ARCHIVE).write_bytes(create_zip({"numpy/__init__.py": b""}))
    for path in directory.iterdir():
        monkeypatch.setitem(site_runtime.SHA256, path.name, hashlib.sha256(path.read_bytes()).hexdigest())
    return directory


def run_export(runtime_directory, *options):
    output_directory = runtime_directory.with_name("site")
    return main(["export", "site", str(output_directory), "--runtime", str(runtime_directory), *options])


def test_the_site_holds_the_network_and_code_but_no_data(runtime_directory, tmp_path):
    assert run_export(runtime_directory) == 0
    names = zipfile.ZipFile(tmp_path / "site" / "application.zip").namelist()
    assert [name for name in names if not name.endswith(".py")] == ["network.npz"]
    assert "mnistlib/widgets/pad/state.py" in names and not any("/exercises/" in name for name in names)


def test_files_are_replaced_only_with_force_and_others_are_kept(runtime_directory, tmp_path, capsys):
    (site := tmp_path / "site").mkdir()
    for name in ("style.css", "CNAME"):
        (site / name).write_text("mine")
    assert run_export(runtime_directory) == 1 and "style.css already exists" in capsys.readouterr().err
    assert {path.name for path in site.iterdir()} == {"style.css", "CNAME"}
    assert run_export(runtime_directory, "--force") == 0
    assert (site / "CNAME").read_text() == "mine" != (site / "style.css").read_text()


def test_a_modified_or_missing_archive_is_refused(runtime_directory, tmp_path, capsys):
    (runtime_directory / site_runtime.NUMPY_ARCHIVE).write_bytes(b"truncated")
    assert run_export(runtime_directory) == 1 and "is not the pinned" in capsys.readouterr().err
    (runtime_directory / site_runtime.PYODIDE_ARCHIVE).unlink()
    assert run_export(runtime_directory) == 1 and site_runtime.PYODIDE_ARCHIVE in capsys.readouterr().err
    assert not (tmp_path / "site").exists()


def test_missing_npm_is_named_unless_the_runtime_is_cached(runtime_directory, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(site_runtime, "get_cache_directory", lambda: tmp_path / "cache")
    command = ["export", "site", str(tmp_path / "site")]
    assert main(command) == 1 and "requires npm" in capsys.readouterr().err
    runtime_directory.rename(tmp_path / "cache")
    assert main(command) == 0


def test_a_network_for_another_image_size_is_refused(runtime_directory, tmp_path, capsys):
    ml.mlp([15, 10]).save(tmp_path / "tiny.npz")
    assert run_export(runtime_directory, "--network", str(tmp_path / "tiny.npz")) == 1
    assert "28x28" in capsys.readouterr().err


def test_the_site_imports_no_library_but_numpy():
    code = """
import sys, numpy.random
known = {"mnistlib", *sys.modules, *sys.stdlib_module_names}
import mnistlib.export.site_pad
print({name.partition(".")[0] for name in sys.modules} - known)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
