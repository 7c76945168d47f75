"""The paired comparison with which every project reports its result."""

import numpy as np
from scipy import stats


def compute_paired_difference(baseline_scores: np.ndarray, your_scores: np.ndarray) -> tuple[float, float]:
    """Return the mean of `your_scores - baseline_scores`, and its 95% margin of error.

    Both arrays have shape (runs, examples). The runs share their examples, so they are averaged first.
    The margin covers the choice of examples, and not the variation between runs.
    """
    differences = your_scores.mean(axis=0) - baseline_scores.mean(axis=0)
    multiplier = stats.t.ppf(0.975, len(differences) - 1)  # 1.96 for many examples, and larger for few
    return float(differences.mean()), float(multiplier * stats.sem(differences))


def print_scores(name: str, scores: np.ndarray, unit: str) -> None:
    """Print the mean of `scores` (runs, examples), and the range of the runs' means."""
    run_means = scores.mean(axis=1)
    print(
        f"{name}: about {run_means.mean():.2f}{unit} "
        f"(runs from about {run_means.min():.2f} to about {run_means.max():.2f})"
    )


def print_comparison(baseline_scores: np.ndarray, your_scores: np.ndarray, unit: str) -> None:
    """Print both methods' scores (runs, examples), and their paired difference."""
    print_scores("Baseline", baseline_scores, unit)
    print_scores("Yours", your_scores, unit)
    difference, margin = compute_paired_difference(baseline_scores, your_scores)
    direction = "higher" if difference >= 0 else "lower"
    print(
        f"Yours is {direction} by about {abs(difference):.2f}, with a margin of error of about {margin:.2f}"
    )
