"""`mnistlib lab` hands out the notebooks, updates them, and never loses the learner's work."""

import asyncio
import errno
import logging
import os
import re
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest
from jupyter_server.base.websocket import WebSocketMixin
from tornado import httpserver, testing, web, websocket

from mnistlib import course
from mnistlib.cli import main


def write_notebook(path, source, execution_count=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    cell = nbformat.v4.new_code_cell(source, execution_count=execution_count)
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), path)


def read_sources(directory):
    return {path.name: nbformat.read(path, 4).cells[0].source for path in directory.glob("*.ipynb")}


@pytest.fixture
def launches(tmp_path, monkeypatch):
    launches = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.setattr("jupyterlab.labapp.main", launches.append)
    return launches


def test_lab_opens_a_copy_on_the_start_page_and_keeps_edits(tmp_path, launches):
    assert main(["lab"]) == 0
    copies = sorted((tmp_path / "mnistlib-course").glob("*.ipynb"))
    assert [path.name for path in copies] == sorted(
        p.name for p in course.get_source_directory().glob("*.ipynb")
    )
    copies[0].write_text("my work")
    copies[1].unlink()
    main(["lab", "--port", "8890", "mnistlib-course", "--no-browser"])
    assert copies[0].read_text() == "my work" and sorted(copies[0].parent.glob("*.ipynb")) == copies
    start_page = "--LabApp.default_url=/lab/tree/start_here.ipynb"
    assert launches[-1] == ["mnistlib-course", start_page, "--port=8890", "--no-browser"]


def test_lab_makes_jupyter_websockets_send_without_delay(launches, monkeypatch):
    class ReportNoDelay(WebSocketMixin, websocket.WebSocketHandler):
        log = logging.getLogger(__name__)

        def prepare(self):
            pass  # the mixin would ask for a logged-in user

        def on_message(self, message):
            option = self.ws_connection.stream.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
            self.write_message(str(bool(option)))

    async def request_report():
        listener, port = testing.bind_unused_port()
        server = httpserver.HTTPServer(web.Application([("/", ReportNoDelay)]))
        server.add_socket(listener)
        connection = await websocket.websocket_connect(f"ws://127.0.0.1:{port}/")
        await connection.write_message("")
        report = await connection.read_message()
        connection.close()
        server.stop()
        return report

    def run_server(arguments):
        with ThreadPoolExecutor() as executor:  # Playwright may be running an event loop on this thread
            launches.append(executor.submit(asyncio.run, request_report()).result())

    monkeypatch.setattr("jupyterlab.labapp.main", run_server)
    main(["lab"])
    assert launches == ["True"]


def test_tornado_is_restored_when_jupyterlab_returns_or_exits(launches, monkeypatch):
    original_open = websocket.WebSocketHandler.open
    main(["lab"])
    assert websocket.WebSocketHandler.open is original_open
    monkeypatch.setattr("jupyterlab.labapp.main", sys.exit)
    with pytest.raises(SystemExit):
        course.open_course(None, [])
    assert websocket.WebSocketHandler.open is original_open


def test_lab_copies_exercises_and_projects_but_no_model_answers(tmp_path, launches):
    main(["lab", "course"])
    source_directory = course.get_source_directory()
    for pattern in ("exercises/*.py", "projects/*.*"):
        expected = sorted(path.name for path in source_directory.glob(pattern) if path.name[0] != ".")
        assert sorted(path.name for path in (tmp_path / "course").glob(pattern)) == expected
    assert (tmp_path / "course" / "exercises" / "03_forward_pass.py").exists()
    assert not any("teachers" in path.parts for path in (tmp_path / "course").rglob("*"))


@pytest.fixture
def upgrade(tmp_path):
    """A source directory with new versions, and a copy of the old ones in which some are edited."""
    source, copies = tmp_path / "source", tmp_path / "copies"
    for name in ("edited", "executed", "untouched", "start_here"):
        write_notebook(source / f"{name}.ipynb", "old")
    for name in ("exercises/edited.py", "projects/data.npz", "my_solutions/relu.py"):
        (source / name).parent.mkdir()
        (source / name).write_text("old")
    course.copy_course(source, copies)
    write_notebook(copies / "edited.ipynb", "my work")
    write_notebook(copies / "executed.ipynb", "old", execution_count=5)
    (copies / "exercises/edited.py").write_text("my work")
    for path in source.glob("*.ipynb"):
        write_notebook(path, "new")
    for path in source.glob("*/*"):
        path.write_text("new")
    return source, copies


def read_linked_files(start_page):
    links = re.findall(r"\]\((.*?)\)", nbformat.read(start_page, 4).cells[0].source)
    return [start_page.parent / link for link in links]


def test_an_upgrade_refreshes_unedited_copies_and_links_to_the_new_versions_of_the_rest(upgrade):
    source, copies = upgrade
    for _ in range(2):
        assert course.copy_course(source, copies) == "start_here.ipynb"
        new_notebook, new_module = read_linked_files(copies / "start_here.ipynb")
    expected = {"edited.ipynb": "my work", "executed.ipynb": "new", "untouched.ipynb": "new"}
    assert read_sources(copies).items() > (expected | {new_notebook.name: "new"}).items()
    assert new_module.read_text() == (copies / "projects/data.npz").read_text() == "new"
    assert (copies / "exercises/edited.py").read_text() == "my work"
    assert not (copies / "my_solutions").exists()

    new_notebook.unlink()
    new_module.unlink()
    course.copy_course(source, copies)
    assert read_sources(copies) == expected | {"start_here.ipynb": "new"}


def test_an_edited_start_page_is_kept_and_its_new_version_is_opened(upgrade):
    source, copies = upgrade
    write_notebook(copies / "start_here.ipynb", "my notes")
    start_page = course.copy_course(source, copies)
    assert len(read_linked_files(copies / start_page)) == 2
    assert read_sources(copies)["start_here.ipynb"] == "my notes"


@pytest.mark.parametrize(
    "content", [b"", b'{"edited.ipynb": ["', b"[]", b"null", b"\xff\x00", b'{"edited.ipynb": 3, "a": [[]]}']
)
def test_a_damaged_manifest_loses_nothing(upgrade, content):
    source, copies = upgrade
    (copies / course.MANIFEST_NAME).write_bytes(content)
    before = {path: path.read_bytes() for path in copies.rglob("[!.]*.*")}
    start_page = course.copy_course(source, copies)
    assert {path: path.read_bytes() for path in before} == before
    assert [path.exists() for path in read_linked_files(copies / start_page)] == [True] * 5
    assert course.read_manifest(copies / course.MANIFEST_NAME)["edited.ipynb"]


def test_a_full_disk_leaves_no_truncated_notebook(tmp_path, launches, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", raise_disk_full)
        assert main(["lab", "course"]) == 1
    assert list((tmp_path / "course").iterdir()) == []
    assert main(["lab", "course"]) == 0 and len(read_sources(tmp_path / "course")) > 10
