"""Settings for the whole test run, notebooks included."""

import importlib.util
import os
import tempfile
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the long end-to-end tests")


def pytest_configure(config):
    # Set here instead of in addopts, where the path would depend on the working directory.
    config.option.nbval_sanitize_with = str(Path(__file__).parent / "tests" / "sanitize.cfg")


def pytest_collection_modifyitems(config, items):
    if not config.option.slow:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    if importlib.util.find_spec("torch") is None and not os.environ.get("CI"):
        for item in items:
            executes_notebook = item.path.suffix == ".ipynb" or item.get_closest_marker("slow")
            if executes_notebook and "A3_to_pytorch" in item.nodeid:
                item.add_marker(pytest.mark.skip(reason="PyTorch is optional; install it to run appendix A3"))


def pytest_sessionstart(session):
    # Notebook kernels inherit these, so no test can touch the user's own drawings.
    data_directory = tempfile.TemporaryDirectory()
    session.config.add_cleanup(data_directory.cleanup)
    os.environ["MNISTLIB_DATA_DIR"] = data_directory.name
    os.environ["TQDM_DISABLE"] = "1"  # whether a progress bar appears depends on the machine's speed


@pytest.fixture(scope="session")
def mnist():
    import mnistlib

    return mnistlib.load_mnist()


@pytest.fixture(autouse=True)
def isolate_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("MNISTLIB_DATA_DIR", str(tmp_path / "user-data"))
