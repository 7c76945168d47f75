"""Training on a background thread, with pause, resume and stop. Imports no widgets."""

import atexit
import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any, ClassVar

import numpy as np

from ..data.dataset import Dataset
from ..model.network import Network
from ..nn.optimizers import SGD
from ..training.history import History, Step
from ..training.loop import train_steps

REPORT_INTERVAL_SECONDS = 0.15
CORRECTIONS_PER_BATCH = 2
THROTTLE_SECONDS, THROTTLE_FACTOR = 0.3, 4


class Trainer:
    """Trains a copy of `net`. Other threads read `snapshot`, whose weights are never mutated.

    `state` is "ready", "running", "paused", "stopped", "finished" or "failed".
    """

    _active_trainer: ClassVar["Trainer | None"] = None

    def __init__(
        self, net: Network, train: Dataset, test: Dataset, on_report: Callable[[], None], **options: Any
    ) -> None:
        self.stop_active_trainer()
        self.snapshot, self.train, self.test, self.on_report = net.copy(), train, test, on_report
        self.optimizer = options.pop("optimizer", None) or SGD(0.1)
        self.options = options
        self.history = History()
        self.state = "ready"
        self.step: Step | None = None
        self.test_accuracy: float | None = None
        self.error: Exception | None = None
        self.corrections: Dataset | None = None  # CORRECTIONS_PER_BATCH of these are added to each batch
        self.full_speed = False
        self._throttle_end_time = 0.0
        self._rng = np.random.default_rng(0)
        self._state_condition = threading.Condition()
        self._thread = threading.Thread(target=self._run_training, name="mnistlib trainer", daemon=True)

    @classmethod
    def stop_active_trainer(cls) -> None:
        """Stop the most recently started trainer, so that running a cell again leaks no thread."""
        if cls._active_trainer:
            cls._active_trainer.stop()
            cls._active_trainer = None

    def start(self) -> None:
        """Start the training thread."""
        if self.state == "ready":
            self.stop_active_trainer()
            Trainer._active_trainer = self
            atexit.register(self.stop)  # later in shutdown, a daemon thread can no longer be joined
            self._transition_state("running", "ready")
            self._thread.start()

    def pause(self) -> None:
        """Pause after the current step."""
        self._transition_state("paused", "running")

    def resume(self) -> None:
        """Resume after `pause`."""
        self._transition_state("running", "paused")

    def stop(self) -> None:
        """End training early. `snapshot` keeps the weights of the last step."""
        self._transition_state("stopped", "running", "paused")
        self.wait()

    def throttle(self) -> None:
        """Divide the rates of steps and reports by THROTTLE_FACTOR briefly, to leave the CPU to the user."""
        self._throttle_end_time = time.monotonic() + THROTTLE_SECONDS

    def wait(self) -> None:
        """Block until the training thread has exited."""
        if self._thread.is_alive():
            self._thread.join()

    def _transition_state(self, state: str, *source_states: str) -> None:
        with self._state_condition:
            if self.state not in source_states:
                return
            self.state = state
            self._state_condition.notify_all()
        self.on_report()

    def _sample_corrections(self) -> Dataset | None:
        corrections = self.corrections
        return (
            corrections[self._rng.integers(len(corrections), size=CORRECTIONS_PER_BATCH)]
            if corrections
            else None
        )

    def _run_training(self) -> None:
        try:
            net = self.snapshot.copy()
            self._run_steps(net)
            self.snapshot = net
            self.test_accuracy = net.accuracy(self.test)
            self._transition_state("finished", "running", "paused")
            self.on_report()  # a stopped run makes no transition here, but has a new snapshot
        except Exception as error:
            self.error = error
            self._transition_state("failed", "running", "paused")
        finally:
            atexit.unregister(self.stop)

    def _run_steps(self, net: Network) -> None:
        steps = train_steps(
            net, self.train, optimizer=self.optimizer, extra=self._sample_corrections, **self.options
        )
        report_time, step_start_time = 0.0, time.monotonic()
        with closing(steps):
            for step in steps:
                self.history.record(step)
                self.step, now = step, time.monotonic()
                slowdown = THROTTLE_FACTOR if now < self._throttle_end_time else 1
                if self.state == "paused" or now > report_time + slowdown * REPORT_INTERVAL_SECONDS:
                    self.snapshot, report_time = net.copy(), now  # the weights are consistent between steps
                    self.on_report()
                delay = (slowdown - 1) * (now - step_start_time)
                if not self.full_speed:  # the loss falls fastest in the first steps, so make them visible
                    delay = max(delay, 1 / min(8 + step.number / 5, 1000))
                with self._state_condition:
                    self._state_condition.wait_for(lambda: self.state == "stopped", delay)
                    self._state_condition.wait_for(lambda: self.state != "paused")
                if self.state == "stopped":
                    return
                step_start_time = time.monotonic()
