import numpy as np
import pytest

import mnistlib as ml


def test_metrics_on_a_worked_example():
    matrix = ml.confusion_matrix([0, 0, 0, 1], [0, 1, 1, 1], classes=3)
    assert matrix.tolist() == [[1, 2, 0], [0, 1, 0], [0, 0, 0]]
    np.testing.assert_allclose(ml.precision_and_recall(matrix), [[1, 1 / 3, np.nan], [1 / 3, 1, np.nan]])
    probabilities = np.array([[1, 0], [0.92, 0.08], [0.45, 0.55]])
    np.testing.assert_allclose(ml.calibration(probabilities, [0, 1, 1]), [[0.55, 0.96], [1, 0.5], [1, 2]])
    assert ml.error_bar(0.5, 100) == pytest.approx(0.098)
    assert ml.ascii_art([[0, 255], [128, 0]]) == "  @@\n++"
