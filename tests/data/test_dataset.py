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


@pytest.mark.parametrize("index", [0, 7])
@pytest.mark.parametrize(("divisor", "invalid_value"), [(255, 1.02), (255, 200), (1, 0.5), (1, 256)])
def test_the_one_invalid_pixel_is_named(mnist, index, divisor, invalid_value):
    images = mnist[1].images[:10] / divisor
    images[index, 20, 21] = invalid_value
    with pytest.raises(ValueError, match=rf"images\[{index}, 20, 21\] is {invalid_value}"):
        ml.Dataset(images)


def test_colour_is_kept_and_learned(mnist):
    labels = np.arange(300) % 3  # the channel that holds the ink, which grey images could not show
    data = ml.Dataset(
        mnist[1].images[:300, :, :, None] * np.eye(3, dtype=np.uint8)[labels, None, None], labels
    )
    assert (data[:2] + data[5]).images.shape == (3, 28, 28, 3) and "28x28x3" in repr(data)
    net, _ = ml.RECIPES["quick"].run(data[:200], epochs=20, augment=ml.Augment())
    assert net.accuracy(data[200:]) == 1 and ml.read(net, data.images[1]).answer == 1
    assert ml.evidence(net, data.images[1], 1).shape == (28, 28, 3)
    with pytest.raises(ValueError, match=r"\(n, height, width, 3\), got \(300, 3, 28, 28\)"):
        ml.Dataset(np.moveaxis(data.images, 3, 1))
