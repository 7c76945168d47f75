"""Two-dimensional embeddings of feature vectors: PCA and t-SNE."""

import numpy as np

from ..runtime.parallel import limit_blas_threads

PERPLEXITY = 30  # the effective number of neighbours of each point
ITERATION_COUNT = 250
EXAGGERATED_ITERATION_COUNT = 60


@limit_blas_threads()
def compute_pca(features: np.ndarray) -> np.ndarray:
    """Principal component analysis: project (n, d) `features` on the two directions of most variance."""
    centred = features - features.mean(axis=0)
    # The eigenvectors of the (n, n) Gram matrix give the projections, however large d is.
    eigenvalues, eigenvectors = np.linalg.eigh(centred @ centred.T)
    return eigenvectors[:, [-1, -2]] * np.sqrt(eigenvalues[[-1, -2]].clip(0))


@limit_blas_threads()
def compute_tsne(features: np.ndarray) -> np.ndarray:
    """t-SNE (van der Maaten and Hinton, 2008): (n, 2) points with the same neighbours as `features`.

    This is the exact method, so its time and memory are proportional to n ** 2.
    """
    affinities = _compute_affinities(features.astype(np.float64)).astype(np.float32)
    points = compute_pca(features).astype(np.float32)
    points *= 0.01 / (points.std() or 1)
    velocity = np.zeros_like(points)
    for iteration in range(ITERATION_COUNT):
        is_early = iteration < EXAGGERATED_ITERATION_COUNT
        exaggeration = 4 if is_early else 1  # stronger attraction at first lets clusters form
        similarities = 1 / _compute_squared_distances(points, offset=1)
        np.fill_diagonal(similarities, 0)
        # The gradient of the Kullback-Leibler divergence, divided by 4 * exaggeration.
        forces = similarities * (-1 / (exaggeration * similarities.sum()))
        forces += affinities
        forces *= similarities
        sums = forces @ np.column_stack([points, np.ones_like(points[:, 0])])
        gradient = sums[:, 2:] * points - sums[:, :2]
        velocity = (0.5 if is_early else 0.9) * velocity - len(points) * gradient
        points += velocity
    return points


def _compute_squared_distances(points: np.ndarray, offset: float = 0) -> np.ndarray:
    """offset + |a - b| ** 2 for each pair, as one matrix product: |a| ** 2 + |b| ** 2 - 2 * a @ b."""
    norms = (points**2).sum(axis=1)
    ones = np.ones_like(norms)
    return np.column_stack([-2 * points, norms + offset, ones]) @ np.column_stack([points, ones, norms]).T


def _compute_affinities(features: np.ndarray) -> np.ndarray:
    """The symmetric (n, n) probabilities that two examples are neighbours. They sum to 1."""
    count = len(features)
    distances = _compute_squared_distances(features)
    np.fill_diagonal(distances, np.inf)
    neighbours = np.argsort(distances, axis=1, kind="stable")[:, : min(3 * PERPLEXITY, count - 1)]
    distances = np.take_along_axis(distances, neighbours, axis=1)
    distances -= distances[:, :1]
    distances /= distances.mean() or 1
    # Bisect on the log precision of each example's Gaussian, until its entropy is log(perplexity).
    log_precision = np.zeros((count, 1))
    for step in 8 / 2.0 ** np.arange(16):
        probabilities = np.exp(-distances * np.exp(log_precision))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        entropy = -(probabilities * np.log(probabilities + 1e-30)).sum(axis=1, keepdims=True)
        log_precision += np.where(entropy > np.log(min(PERPLEXITY, count / 3)), step, -step)
    affinities = np.zeros((count, count))
    np.put_along_axis(affinities, neighbours, probabilities, axis=1)
    return (affinities + affinities.T) / (2 * count)
