"""`mnistlib lab` hands out the notebooks, updates them, and never loses the learner's work."""

import asyncio
import errno
import logging
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import nbformat
import pytest
from jupyter_server.base.websocket import WebSocketMixin
from tornado import httpserver, testing, web, websocket

from mnistlib import course
from mnistlib.cli import main


def write_notebook(path, source, execution_count=None):
    path.parent.mkdir(exist_ok=True)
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


def test_lab_makes_jupyter_websockets_send_without_delay(launches):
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

    main(["lab"])
    with ThreadPoolExecutor() as executor:  # Playwright may be running an event loop on this thread
        assert executor.submit(asyncio.run, request_report()).result() == "True"


def test_an_upgrade_refreshes_unedited_copies_and_keeps_edited_ones(tmp_path):
    source, copies = tmp_path / "source", tmp_path / "copies"
    for name in ("edited", "executed", "untouched"):
        write_notebook(source / f"{name}.ipynb", "old")
    course.copy_notebooks(source, copies)
    write_notebook(copies / "edited.ipynb", "my work")
    write_notebook(copies / "executed.ipynb", "old", execution_count=5)
    for path in source.iterdir():
        write_notebook(path, "new")

    assert len(course.copy_notebooks(source, copies)) == 3
    (new_edition,) = copies.glob("edited.new-*.ipynb")
    expected = {"edited.ipynb": "my work", "executed.ipynb": "new", "untouched.ipynb": "new"}
    assert read_sources(copies) == expected | {new_edition.name: "new"}
    new_edition.unlink()
    assert course.copy_notebooks(source, copies) == [] and read_sources(copies) == expected


def test_a_full_disk_leaves_no_truncated_notebook(tmp_path, launches, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", raise_disk_full)
        assert main(["lab", "course"]) == 1
    assert list((tmp_path / "course").iterdir()) == []
    assert main(["lab", "course"]) == 0 and len(read_sources(tmp_path / "course")) > 10
