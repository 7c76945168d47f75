"""Using several cores without oversubscribing the CPU.

BLAS, NumPy's matrix library, can split each product over threads. Those threads synchronise
thousands of times a second, so one busy core slows all of them tenfold. They also keep spinning
after a product, on a core that the browser needs. BLAS is therefore limited to one thread, and larger
units of work go to a thread pool.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any

MAX_THREADS = 4  # more threads mostly wait for the global interpreter lock
HAS_THREADS = sys.platform != "emscripten"  # Pyodide, which runs the exported site, has none

ParallelMap = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]
TaskResult = tuple[int, Any, BaseException | None]  # an item's index, and its result or its exception

_lock = threading.RLock()
_active_limit = ExitStack()
_reference_count = 0


@cache
def _get_blas_controller() -> Any:
    from threadpoolctl import ThreadpoolController  # the exported site does not have it

    return ThreadpoolController()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread. Overlapping uses are counted, and the last to exit restores the setting."""
    global _reference_count
    with _lock:
        _reference_count += 1
        if _reference_count == 1 and HAS_THREADS:
            _active_limit.enter_context(_get_blas_controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            _reference_count -= 1
            if _reference_count == 0:
                _active_limit.close()


@contextmanager
def create_thread_pool(threads: int | None = None) -> Iterator[ParallelMap]:
    """Yields `parallel_map(function, items)`: `[function(item) for item in items]` on several threads.

    The calling thread takes items too, so it never waits for a worker that has not been scheduled.
    Plain queues are used because ThreadPoolExecutor's futures cost 7% of a small training step.
    """
    thread_count = min(os.cpu_count() or 1, MAX_THREADS) if threads is None else threads
    if thread_count < 1:
        raise ValueError(f"threads must be an integer >= 1, got {threads!r}")
    tasks: SimpleQueue[Any] = SimpleQueue()  # the arguments of _run_task, or None to stop a worker
    workers: list[threading.Thread] = []

    def run_worker() -> None:
        for task in iter(tasks.get, None):
            _run_task(*task)

    def parallel_map(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        while HAS_THREADS and len(workers) < min(thread_count, len(items)) - 1:
            worker = threading.Thread(target=run_worker, name="mnistlib-worker", daemon=True)
            worker.start()
            workers.append(worker)
        completed: SimpleQueue[TaskResult] = SimpleQueue()
        for index, item in enumerate(items):
            tasks.put((function, index, item, completed))
        results: list[Any] = [None] * len(items)
        for _ in items:
            with suppress(Empty):
                while completed.empty():
                    _run_task(*tasks.get_nowait())
            index, results[index], error = completed.get()
            if error:
                raise error
        return results

    try:
        yield parallel_map
    finally:
        with suppress(Empty):  # after an exception or an interrupt, no further item starts
            while True:
                tasks.get_nowait()
        for _ in workers:
            tasks.put(None)
        for worker in workers:
            worker.join()


def _run_task(
    function: Callable[[Any], Any], index: int, item: Any, completed: SimpleQueue[TaskResult]
) -> None:
    try:
        completed.put((index, function(item), None))
    except BaseException as error:  # parallel_map raises it in the calling thread
        completed.put((index, None, error))
