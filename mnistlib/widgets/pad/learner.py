"""Fine-tuning on the stored drawings, resumed from an earlier result where drawings were only added."""

from collections import deque
from collections.abc import Callable, Sequence

from ...data.dataset import Dataset
from ...handwriting.drawing_store import Drawing, to_dataset
from ...handwriting.fine_tuning import Checkpoint, fine_tune
from ...model.network import Network

# A network, its replay set, the drawings that it learned, and the result. All pads share these,
# because a checkpoint holds tens of megabytes and Jupyter never frees a widget.
_results: deque[tuple[Network, Dataset, Sequence[Drawing], Checkpoint]] = deque(maxlen=4)


def learn_drawings(
    get_replay_set: Callable[[], Dataset], net: Network, drawings: Sequence[Drawing]
) -> Network:
    """A copy of `net`, fine-tuned on `drawings`, which must not be empty."""
    replay, checkpoint, learned_count = get_replay_set(), None, 0
    for base, base_replay, learned, result in _results.copy():
        # Only a result for a prefix of `drawings` is resumed, so a removed label has no residual effect.
        is_prefix = learned == drawings[: len(learned)]
        if base is net and base_replay is replay and is_prefix and len(learned) > learned_count:
            checkpoint, learned_count = result, len(learned)
    if checkpoint is None or learned_count < len(drawings):
        new = to_dataset(drawings[learned_count:], net.class_names)
        checkpoint = fine_tune(net, new, replay, previous=checkpoint)
        _results.append((net, replay, drawings, checkpoint))
    return checkpoint.network
