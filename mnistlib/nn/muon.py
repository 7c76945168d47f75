"""The optimizer of the convolutional recipes."""

from dataclasses import dataclass

import numpy as np

from .base import Parameter
from .optimizers import Adam, State


@dataclass(eq=False)
class Muon(Adam):
    """Muon (Jordan et al., 2024): orthogonalised momentum for hidden weights, and Adam for the rest.

    A few directions dominate the gradient of a weight matrix. Orthogonalisation gives every
    direction the same step size, so training needs fewer steps.
    """

    learning_rate: float = 0.01
    beta2: float = 0.99

    def compute_direction(self, parameter: Parameter, state: State) -> np.ndarray:
        if parameter.value.ndim < 2 or parameter.is_output:
            return super().compute_direction(parameter, state)
        gradient = parameter.gradient
        velocity = state["velocity"] = self.beta1 * state["velocity"] + gradient
        matrix = (gradient + self.beta1 * velocity).reshape(-1, gradient.shape[-1])  # Nesterov momentum
        scale = 0.2 * max(matrix.shape) ** 0.5  # matches the root mean square of an Adam update
        return (scale * orthogonalise(matrix)).reshape(gradient.shape)


def orthogonalise(matrix: np.ndarray) -> np.ndarray:
    """`matrix` with every singular value moved near 1, by three Newton-Schulz iterations."""
    if matrix.shape[0] < matrix.shape[1]:
        return orthogonalise(matrix.T).T
    # Iterate on the small Gram matrix, and apply the accumulated transform to the tall one once.
    gram_matrix = matrix.T @ matrix
    frobenius_norm = float(np.linalg.norm(gram_matrix)) + 1e-20
    gram_matrix /= frobenius_norm
    identity = np.eye(len(gram_matrix), dtype=matrix.dtype)
    transform = identity / frobenius_norm**0.5
    for iteration in range(3):
        factor = 3.4445 * identity - 4.775 * gram_matrix + 2.0315 * (gram_matrix @ gram_matrix)
        transform = transform @ factor
        if iteration < 2:
            gram_matrix = factor @ gram_matrix @ factor
    return matrix @ transform
