"""`Worker`: how every widget runs work in the background."""

import atexit
import threading
from collections.abc import Callable
from typing import ClassVar


class Worker:
    """Runs requested jobs in order, on a thread that exists only while there are any.

    Requests for a job that is already pending are coalesced, so a slow job processes the latest state
    and no backlog accumulates. A long job, such as training, returns when `stop_event` is set.
    """

    _group_owners: ClassVar[dict[type, "Worker"]] = {}

    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self.stop_event = threading.Event()
        self._on_error = on_error
        self._pending_jobs: list[Callable[[], object]] = []
        self._lock = threading.Lock()
        self._idle_event = threading.Event()
        self._idle_event.set()

    def request(self, job: Callable[[], object], inline: bool = False) -> None:
        """Schedule `job` to start after this call. With `inline`, an idle worker runs it on this thread."""
        if not threading.main_thread().is_alive():
            return  # during interpreter shutdown, starting a thread raises or deadlocks
        with self._lock:
            if job not in self._pending_jobs:
                self._pending_jobs.append(job)
            if not self._idle_event.is_set():
                return
            self._idle_event.clear()
        if inline:
            self._run_jobs()
        else:
            threading.Thread(target=self._run_jobs, name="mnistlib widget", daemon=True).start()

    def wait(self) -> None:
        """Block until no job is pending or running."""
        self._idle_event.wait()

    def stop(self) -> None:
        """Signal the jobs to return, and block until they have."""
        self.stop_event.set()
        try:
            self.wait()
        finally:
            self.stop_event.clear()

    def claim_group(self, group: type) -> None:
        """Stop the previous worker that claimed `group`, so that a re-run cell leaves nothing training."""
        previous = self._group_owners.get(group)
        if previous and previous is not self:
            previous.stop()
        self._group_owners[group] = self
        atexit.unregister(self.stop)
        atexit.register(self.stop)  # later in shutdown, a daemon thread can no longer be joined

    def _run_jobs(self) -> None:
        while True:
            with self._lock:
                if not self._pending_jobs:
                    self._idle_event.set()
                    return
                job = self._pending_jobs.pop(0)
            try:
                job()
            except Exception as error:
                self._on_error(error)
            except BaseException:  # such as Jupyter's Stop button, during an inline run
                self._idle_event.set()
                raise
