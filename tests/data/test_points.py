import numpy as np
import pytest

from mnistlib.data.synthetic.points import generate_circles, generate_spiral, generate_xor


@pytest.mark.parametrize("generate", [generate_xor, generate_circles, generate_spiral])
def test_points_are_seeded_balanced_and_bounded(generate):
    data = generate(101, seed=1)
    assert data.features.shape == (101, 2)
    assert np.bincount(data.targets).tolist() == [51, 50]
    assert 0.8 < np.abs(data.features).max() < 1.1
    np.testing.assert_array_equal(data.features, generate(101, seed=1).features)
    assert not np.array_equal(data.features, generate(101, seed=2).features)
    with pytest.raises(ValueError, match="count must be an integer >= 1, got 0"):
        generate(0)


def test_labels_follow_the_geometry():
    xor, circles = generate_xor(), generate_circles()
    np.testing.assert_array_equal(xor.targets, xor.features.prod(axis=1) < 0)
    np.testing.assert_array_equal(circles.targets, np.linalg.norm(circles.features, axis=1) > 0.6)
