"""A training run that a widget advances one step at a time. It has no thread of its own."""

from typing import Any

from ..data.dataset import Dataset
from ..model.network import Network
from ..training.history import History, Step
from ..training.loop import train_steps


class Trainer:
    """Trains `net` in place. `options` are passed to `train_steps`.

    `state` is "ready", "running", "paused", "stopped", "finished" or "failed".
    """

    def __init__(self, net: Network, train: Dataset, test: Dataset, **options: Any) -> None:
        self.net, self.train, self.test = net, train, test
        self.history = History()
        self.state = "ready"
        self.step: Step | None = None  # the latest
        self.test_accuracy: float | None = None  # once training has stopped or finished
        self.error: Exception | None = None  # once it has failed
        self._steps = train_steps(net, train, **options)

    @property
    def is_active(self) -> bool:
        """Whether training has started and not ended."""
        return self.state in ("running", "paused")

    def advance(self, stop: bool = False) -> None:
        """Take one step. After the last one, or with `stop`, end training and measure the accuracy."""
        try:
            if not stop and (step := next(self._steps, None)):
                self.history.record(step)
                self.step = step
                return
            self._steps.close()
            self.test_accuracy = self.net.accuracy(self.test, check_input=False)
            self.state = "stopped" if stop else "finished"
        except Exception as error:
            self.error, self.state = error, "failed"
