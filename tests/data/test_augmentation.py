"""Random distortions."""

import numpy as np
import pytest

import mnistlib as ml


def test_augmentation(mnist):
    data, rng = mnist[1][:300], np.random.default_rng(0)
    assert np.array_equal(ml.Augment(0, 0, 0, 0, 0, 0)(data.images, rng), data.images)
    for strengths in np.diag([10, 0.1, 0.1, 1, 0.5, 0.5]).tolist():
        distorted = ml.Augment(*strengths)(data.images, rng)
        assert np.abs(distorted - data.images.astype(int)).mean() > 1
        assert ml.pretrained().accuracy(ml.Dataset(distorted, data.labels)) > 0.97


@pytest.mark.parametrize(
    ("dtype", "max_value"), [(np.float32, 1), (np.float64, 1), (np.float64, 255), (np.int64, 255)]
)
def test_augmentation_keeps_the_dtype_and_scale(mnist, dtype, max_value):
    images = mnist[1].images[:20]
    expected = ml.Augment()(images, np.random.default_rng(0))
    actual = ml.Augment()((images / (255 / max_value)).astype(dtype), np.random.default_rng(0))
    assert actual.dtype == dtype
    np.testing.assert_allclose(ml.Dataset(actual).images, expected.astype(float), atol=1)
    with pytest.raises(ValueError, match=r"\(n, height, width\)"):
        ml.Augment()(images[0], np.random.default_rng(0))


def test_every_colour_channel_gets_the_same_distortion(mnist):
    images = np.moveaxis(mnist[1].images[:30].reshape(10, 3, 28, 28), 1, 3)
    actual = ml.Augment()(images, np.random.default_rng(0))
    for channel in range(3):
        assert np.array_equal(
            actual[..., channel], ml.Augment()(images[..., channel], np.random.default_rng(0))
        )
