"""Fine-tuning on the stored drawings, resumed from an earlier run where drawings were only added."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...data.dataset import Dataset
from ...handwriting.drawing_store import Drawing, to_dataset
from ...handwriting.fine_tuning import FineTuning
from ...model.network import Network

MAX_RESUMED_COUNT = 4  # more new drawings than this are learned from the start


class Checkpoint(NamedTuple):
    """The `run` in which `learner` learned `drawings`."""

    learner: "Learner"
    drawings: Sequence[Drawing]
    run: FineTuning


# Shared by all pads, because a run holds tens of megabytes and Jupyter never frees a widget.
_checkpoints: deque[Checkpoint] = deque(maxlen=4)


class Learner:
    """A function from a network and drawings to a fine-tuned copy. `get_replay_set` gives None for MNIST."""

    def __init__(self, get_replay_set: Callable[[], Dataset | None]) -> None:
        self.get_replay_set = get_replay_set

    def __call__(self, net: Network, drawings: Sequence[Drawing]) -> Network:
        # Only a run on a prefix of `drawings` is resumed, so a removed label has no residual effect.
        candidates = [
            checkpoint
            for checkpoint in _checkpoints.copy()
            if checkpoint.learner is self
            and checkpoint.run.base is net
            and checkpoint.drawings == drawings[: len(checkpoint.drawings)]
        ]
        latest = max(candidates, key=lambda checkpoint: len(checkpoint.drawings), default=None)
        if latest is None or len(drawings) > len(latest.drawings) + MAX_RESUMED_COUNT:
            run = FineTuning(net, to_dataset(drawings, net.class_names), replay=self.get_replay_set())
        elif new_drawings := drawings[len(latest.drawings) :]:
            run = latest.run.resume(to_dataset(new_drawings, net.class_names))
        else:
            return latest.run.network
        _checkpoints.append(Checkpoint(self, drawings, run))
        return run.network
