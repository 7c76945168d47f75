"""The loss and accuracy of a network on a whole data set."""

from ..model.network import Network
from ..nn.losses import Loss, cross_entropy
from .batches import AnyDataset, BatchLoader
from .history import EpochMetrics

BATCH_SIZE = 10_000  # bounds the memory for outputs and one-hot targets


def evaluate(
    net: Network, data: AnyDataset, loss: Loss = cross_entropy, *, check_input: bool = True
) -> tuple[float, float | None]:
    """The mean loss and the accuracy on `data`, in inference mode, with every example weighted equally.

    The accuracy is None unless the targets are labels.
    """
    loader, metrics = BatchLoader(net, data, loss), EpochMetrics()
    if check_input:
        net.validate_input(loader.examples)
    for start in range(0, len(data), BATCH_SIZE):
        index = slice(start, start + BATCH_SIZE)
        batch, outputs = loader.get_batch(index), net.activations(data[index])
        metrics.add_batch(float(loss(outputs, batch.targets)[0]), outputs, batch.labels)
    mean_loss, accuracy = metrics.compute_means()
    if check_input and accuracy is not None:
        net.validate_orientation(data, accuracy)
    return mean_loss, accuracy
