"""`Recipe`: an architecture, a preparation of the data and training options, as one named unit."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..model.network import Network
from ..nn.losses import cross_entropy
from .evaluation import compute_metrics
from .fitting import fit
from .history import History
from .temperature import scale_temperature

ImageShape = tuple[int, ...]
Options = dict[str, Any]


@dataclass(frozen=True)
class Recipe:
    """A way to train a classifier from scratch.

    build: a function of (image shape, class count, seed) that returns the untrained network.
    options: the keyword arguments for `fit`.
    prepare: a function of (data, seed, overrides) that returns the data to train on and any further
        options. It removes from `overrides` those that are its own.
    min_steps: unless `epochs` is overridden, a small data set gets enough epochs for this many steps.
    temperature: the logits are divided by it after training (temperature scaling). Label smoothing
        makes a network underconfident, and a temperature below 1 corrects that.
    """

    description: str
    build: Callable[[ImageShape, int, int], Network] = field(repr=False)
    options: Options
    prepare: Callable[[Dataset, int, Options], tuple[Dataset, Options]] | None = field(
        default=None, repr=False
    )
    min_steps: int = 0
    temperature: float = 1.0

    def prepare_run(
        self, train: Dataset, seed: int = 0, **overrides: Any
    ) -> tuple[Network, Dataset, Options]:
        """The untrained network, its training data, and the options for `fit` or `train_steps`."""
        if not isinstance(train, Dataset) or len(train) == 0:
            raise ValueError(f"train must be a non-empty Dataset(images, labels), got {train!r:.80}")
        net = self.build(train.images.shape[1:], train.classes, seed)
        if isinstance(held_out := overrides.get("validation"), int | float | np.number) and held_out:
            train, overrides["validation"] = train.split(
                float(held_out), seed
            )  # before `prepare` selects or adds
        train, data_options = self.prepare(train, seed, overrides) if self.prepare else (train, {})
        options = copy.deepcopy(self.options) | data_options | {"seed": seed} | overrides
        if "epochs" not in overrides and self.min_steps and options["batch_size"] > 0:
            steps_per_epoch = math.ceil(len(train) / options["batch_size"])
            options["epochs"] = max(options["epochs"], math.ceil(self.min_steps / steps_per_epoch))
        return net, train, options

    def run(
        self, train: Dataset, seed: int = 0, temperature: float | None = None, **overrides: Any
    ) -> tuple[Network, History]:
        """Train a new network. `overrides` replace options of `fit`, as in run(train, epochs=3).

        temperature: by default the recipe's own, or 1 if `label_smoothing` or `loss` is changed. The
        last epoch's validation metrics are measured after scaling, so they describe the returned network.
        """
        if temperature is not None and not 0 < temperature < math.inf:
            raise ValueError(f"temperature must be a positive number, got {temperature!r}")
        net, train, options = self.prepare_run(train, seed, **overrides)
        history = fit(net, train, **options)

        if temperature is None:
            is_unchanged = all(
                options.get(name, default) == self.options.get(name, default)
                for name, default in [("label_smoothing", 0), ("loss", cross_entropy)]
            )
            temperature = self.temperature if is_unchanged else 1
        if temperature != 1:
            scale_temperature(net, temperature)
            if validation := options.get("validation"):
                loss = options.get("loss", cross_entropy)
                history.epochs[-1].validation_loss, _ = compute_metrics(net, validation, loss)
        return net, history
