"""Before training: the checks that turn silent failures into errors, and the record of the data."""

import numpy as np

from ..data.array_dataset import ArrayDataset
from ..data.class_names import get_class_names
from ..data.dataset import Dataset
from ..data.image_statistics import sample_images
from ..data.pixels import to_pixels
from ..model.base import BaseNetwork
from ..nn.base import has_custom_layers
from ..nn.losses import Loss, cross_entropy, mean_squared_error
from ..nn.validation import validate_layers
from ..runtime.parallel import limit_blas_threads
from .batches import AnyDataset, Batch, Transform, takes_no_weights


def validate_options(
    data: object, epochs: int, batch_size: int, label_smoothing: float, ghost_batch_size: int | None
) -> None:
    """Raise if an argument of `train_steps` has the wrong type or is out of range."""
    if not isinstance(data, Dataset | ArrayDataset):
        raise ValueError(f"expected a Dataset(images, labels) or an ArrayDataset, got {type(data).__name__}")
    counts = {"epochs": epochs, "batch_size": batch_size}
    if ghost_batch_size is not None:
        counts["ghost_batch_size"] = ghost_batch_size
    for name, value in counts.items():
        if not isinstance(value, int | np.integer) or value < 1:
            raise ValueError(f"{name} must be an integer >= 1, got {value!r}")
    if not 0 <= label_smoothing < 1:
        raise ValueError(f"label_smoothing must be in [0, 1), got {label_smoothing!r}")


@limit_blas_threads()
def validate_custom_code(net: BaseNetwork, batch: Batch, loss: Loss) -> None:
    """Try any custom layers and loss on `batch`, and raise if training would silently go wrong."""
    if has_custom_layers(net.body):
        validate_layers(net.layers, net.to_inputs(batch.examples))
    if loss not in (cross_entropy, mean_squared_error):
        outputs = net.copy().forward(net.to_inputs(batch.examples))
        result = loss(outputs, batch.targets) if takes_no_weights(loss) else batch.compute_loss(loss, outputs)
        if not (isinstance(result, tuple) and len(result) == 2 and np.shape(result[1]) == outputs.shape):
            raise ValueError(
                f"loss must return (mean loss, gradient), with a gradient of shape {outputs.shape}"
            )


def record_training_data(
    net: BaseNetwork, data: AnyDataset, is_classification: bool, augment: Transform | None
) -> None:
    """Record on `net` what prediction, fine-tuning and export need to know about its training data."""
    net.is_classifier = is_classification
    if isinstance(data, ArrayDataset):
        net.takes_features = True
        return
    if data.class_names and not net.class_names and net.input_profile is None:
        net.class_names = get_class_names(data.class_names, net.classes)
    augmented = None
    if augment:
        sample = sample_images(data.images).copy()
        augmented = to_pixels(augment(sample, np.random.default_rng(0))).reshape(sample.shape)
    net.record_images(data, augmented)
