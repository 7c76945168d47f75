"""A data set's scale is decided once, at construction."""

import numpy as np
import pytest

import mnistlib as ml


def test_subsets_and_concatenations_are_not_rescaled():
    data = ml.Dataset(np.uint8([[1, 0, 0, 0], [200, 0, 0, 0]]), [0, 1], weights=[1, 2])
    for subset in (data[0], data[:1], data[data.labels == 0], data[0] + data[0], data[0][0]):
        assert subset.images.max() == 1 and set(subset.labels) == {0} and set(subset.weights) == {1}


@pytest.mark.parametrize(
    ("values", "max_value", "expected"),
    [
        ([0, 4, 8, 16], 16, [0, 64, 128, 255]),
        ([0, 1, 1, 0], None, [0, 255, 255, 0]),
        ([0, 1, 1, 0], 255, [0, 1, 1, 0]),
        ([0, 0.2, 1, 0], None, [0, 51, 255, 0]),
        ([0, 0.4, 254.6, 0], 255, [0, 0, 255, 0]),
        ([0, 257, 65535, 0], 65535, [0, 1, 255, 0]),
    ],
)
def test_max_value_sets_the_scale(values, max_value, expected):
    assert ml.Dataset([values], max_value=max_value).images.ravel().tolist() == expected


@pytest.mark.parametrize(
    ("peak", "max_value"),
    [(17, 16), (256, None), (1.5, None), (-1, None), (1 / 255, None), (1, 0), (1, "16")],
)
def test_values_outside_the_scale_are_rejected(peak, max_value):
    with pytest.raises(ValueError, match="max_value"):
        ml.Dataset([[0, 0, 0, peak]], max_value=max_value)
