import threading

import pytest

from mnistlib.widgets.worker import Worker


def test_requests_for_a_pending_job_are_coalesced_and_an_error_stops_no_other_job():
    is_released, results = threading.Event(), []

    def append_result():
        results.append("result")

    worker = Worker(lambda error: results.append(type(error)))
    for job in (is_released.wait, lambda: 1 / 0, append_result, append_result):
        worker.request(job)
    is_released.set()
    worker.wait()
    assert results == [ZeroDivisionError, "result"]


def test_an_inline_job_uses_the_calling_thread_and_an_interrupt_leaves_the_worker_usable():
    threads = []

    def interrupt_first_call():
        threads.append(threading.current_thread())
        if len(threads) == 1:
            raise KeyboardInterrupt

    worker = Worker(threads.append)
    with pytest.raises(KeyboardInterrupt):
        worker.request(interrupt_first_call, inline=True)
    worker.request(interrupt_first_call)
    worker.wait()
    assert [thread is threading.current_thread() for thread in threads] == [True, False]


def test_claiming_a_group_stops_its_previous_worker():
    results = []
    first, second = Worker(results.append), Worker(results.append)
    first.claim_group(Worker)
    first.request(lambda: results.append(first.stop_event.wait(60)))
    second.claim_group(Worker)
    assert results == [True] and not first.stop_event.is_set()
