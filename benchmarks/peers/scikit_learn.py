"""scikit-learn's MLPClassifier, in float32."""

import warnings

import numpy as np
from sklearn.neural_network import MLPClassifier

import mnistlib as ml

from ..settings import Predict, Settings, Train


def prepare(data: ml.Dataset, settings: Settings) -> Train:
    """See the package's docstring. It has no label smoothing, and its schedule changes once an epoch."""
    template = settings.build_network(0)
    x, hidden_sizes = (
        template.to_inputs(data.images),
        [dense.out_features for dense in template.layers[:-1:2]],
    )

    def train(seed: int) -> Predict:
        options = {
            "solver": settings.optimizer.lower(),
            "momentum": 0,
            "beta_1": settings.betas[0],
            "beta_2": settings.betas[1],
            "alpha": 0,
            "max_iter": 1,
            "warm_start": True,
        }
        model = MLPClassifier(
            hidden_sizes, batch_size=settings.batch_size, random_state=np.random.RandomState(seed), **options
        )
        for learning_rate in settings.compute_learning_rates(settings.epochs):
            with warnings.catch_warnings(action="ignore"):  # that one epoch has not converged
                model.set_params(learning_rate_init=learning_rate).fit(x, data.labels)
        return lambda images: model.predict(template.to_inputs(images))

    return train
