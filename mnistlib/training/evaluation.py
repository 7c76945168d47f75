"""The loss and accuracy of a network on a whole data set."""

from ..model.base import BaseNetwork
from ..nn.losses import Loss
from .batches import AnyDataset, BatchLoader
from .history import EpochMetrics

BATCH_SIZE = 10_000  # bounds the memory for outputs and one-hot targets


def compute_metrics(net: BaseNetwork, data: AnyDataset, loss: Loss) -> tuple[float, float | None]:
    """The mean loss and, if the targets are labels, the accuracy, in inference mode."""
    loader, metrics = BatchLoader(net, data, loss), EpochMetrics()
    for start in range(0, len(data), BATCH_SIZE):
        index = slice(start, start + BATCH_SIZE)
        batch, outputs = loader.get_batch(index), net.activations(data[index])
        metrics.add_batch(float(loss(outputs, batch.targets)[0]), outputs, batch.labels)
    return metrics.compute_means()
