"""A browser and a JupyterLab server for the tests in this directory.

MNISTLIB_TEST_PYTHON names another Python to run the server with, such as one with the wheel installed.
"""

import os
import sys

import pytest


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect

    from tools.browser import CHROMIUM, launch_chromium

    if CHROMIUM is None and not os.environ.get("CI"):
        pytest.skip("the browser tests need Chromium or Chrome on PATH")
    expect.set_options(timeout=60_000)
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    """The URL template and working directory of a JupyterLab server."""
    from tools.browser import launch_jupyterlab

    working_directory = tmp_path_factory.mktemp("course")
    with launch_jupyterlab(working_directory, os.environ.get("MNISTLIB_TEST_PYTHON", sys.executable)) as url:
        yield url, working_directory
