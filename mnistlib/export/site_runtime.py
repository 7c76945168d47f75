"""The pinned runtime of the static site: Pyodide, and NumPy compiled for it.

npm and pip download the two archives, so their settings for mirrors and proxies apply.
"""

import hashlib
import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from ..runtime.files import PathLike, atomic_write, wrap_file_errors
from .extras import require_package

PYODIDE_VERSION, NUMPY_VERSION, PLATFORM = "314.0.8", "2.6.0", "pyemscripten_2026_0_wasm32"
PYODIDE_ARCHIVE = f"pyodide-{PYODIDE_VERSION}.tgz"
NUMPY_ARCHIVE = f"numpy-{NUMPY_VERSION}-cp314-cp314-{PLATFORM}.whl"
SHA256 = {
    PYODIDE_ARCHIVE: "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    NUMPY_ARCHIVE: "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
}
# Some servers send .mjs files with a MIME type that browsers refuse to import, so those are renamed.
PYODIDE_FILE_NAMES = {
    "pyodide.mjs": "pyodide.js",
    "pyodide.asm.mjs": "pyodide.asm.js",
    **{name: name for name in ("pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")},
}


def read_pyodide_files(runtime_directory: PathLike | None) -> dict[str, bytes]:
    """Return the files that a browser loads to start Pyodide."""
    with tarfile.open(fileobj=_read_archive(PYODIDE_ARCHIVE, runtime_directory)) as archive:
        return {
            site_name: archive.extractfile(f"package/{name}").read()  # type: ignore[union-attr]
            for name, site_name in PYODIDE_FILE_NAMES.items()
        }


def read_numpy_files(runtime_directory: PathLike | None) -> dict[str, bytes]:
    """Return the files of NumPy's wheel, without its tests, type stubs and C development files."""
    with zipfile.ZipFile(_read_archive(NUMPY_ARCHIVE, runtime_directory)) as archive:
        return {
            name: archive.read(name)
            for name in archive.namelist()
            if "/tests/" not in name and not name.endswith(("/", ".pyi", ".h", ".a"))
        }


def get_cache_directory() -> Path:
    """Return the directory that keeps the downloaded archives."""
    import platformdirs

    return platformdirs.user_cache_path("mnistlib", appauthor=False)


def _read_archive(name: str, runtime_directory: PathLike | None) -> io.BytesIO:
    """Read the archive `name` from `runtime_directory`; by default from the cache, after a download."""
    path = Path(runtime_directory or get_cache_directory()).expanduser() / name
    if not runtime_directory and not path.exists():
        content = _download_archive(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(content)
    with wrap_file_errors(path):
        return io.BytesIO(_verify_checksum(name, path.read_bytes()))


def _verify_checksum(name: str, content: bytes) -> bytes:
    if hashlib.sha256(content).hexdigest() != SHA256[name]:
        raise ValueError(f"the SHA-256 of {name} is not the pinned {SHA256[name]}; download it again")
    return content


def _download_archive(name: str) -> bytes:
    alternative = f"pass --runtime with a directory that holds {' and '.join(SHA256)}"
    if name == NUMPY_ARCHIVE:
        require_package("pip", extra="site")
        command = [sys.executable, "-m", "pip", "download", f"numpy=={NUMPY_VERSION}", "--no-deps"]
        command += ["--only-binary=:all:", f"--platform={PLATFORM}", "--python-version=3.14"]
    elif npm := shutil.which("npm"):
        command = [npm, "pack", f"pyodide@{PYODIDE_VERSION}", "--ignore-scripts", "--loglevel=error"]
    else:
        raise ValueError(f"downloading Pyodide requires npm. Install Node.js, or {alternative}")
    print(f"downloading {name}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as directory:
        if subprocess.run(command, cwd=directory, stdout=subprocess.DEVNULL).returncode:
            raise ValueError(f"the download of {name} failed (see above). Try again, or {alternative}")
        return _verify_checksum(name, Path(directory, name).read_bytes())
