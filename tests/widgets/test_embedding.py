import numpy as np
import pytest
from scipy.spatial import KDTree

from mnistlib.widgets.embedding import compute_pca, compute_tsne


def compute_neighbour_agreement(points, labels):
    return np.mean(labels[KDTree(points).query(points, 2)[1][:, 1]] == labels)


def test_pca_matches_the_singular_value_decomposition():
    features = np.random.default_rng(0).normal(3, [1, 5, 2, 9], (50, 4))
    u, singular_values, _ = np.linalg.svd(features - features.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(np.abs(compute_pca(features)), np.abs(u * singular_values)[:, :2])


def test_tsne_separates_digits_better_than_pca(mnist):
    data = mnist[0][:300]
    features = data.images.reshape(300, -1) / 255
    assert compute_neighbour_agreement(compute_pca(features), data.labels) < 0.5
    assert compute_neighbour_agreement(compute_tsne(features), data.labels) > 0.7


@pytest.mark.parametrize("features", [np.zeros((5, 3)), np.eye(3), np.arange(9.0)[:, None]])
def test_degenerate_features_give_finite_points(features):
    assert np.isfinite(compute_tsne(features)).all()
