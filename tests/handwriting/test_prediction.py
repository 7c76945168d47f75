"""`read` with the pretrained network is confident on digits, and on little else."""

import numpy as np
import pytest

import mnistlib as ml
from mnistlib.data.synthetic import outliers
from mnistlib.data.synthetic.forms import load_digit_forms
from mnistlib.data.synthetic.glyphs import get_form_strokes
from mnistlib.handwriting.prediction import CONFIDENCE_THRESHOLD

NET = ml.pretrained()


def compute_confident_fraction(images):
    return np.mean(NET.predict_proba(images).max(axis=1) > CONFIDENCE_THRESHOLD)


def test_every_synthetic_form_is_classified_correctly():
    misclassified = [
        (digit, form)
        for digit in load_digit_forms()
        for form in load_digit_forms()[digit]
        if NET.predict(ml.from_strokes(get_form_strokes(digit, form))) != digit
    ]
    assert misclassified == []


def test_digits_have_high_confidence(mnist):
    assert compute_confident_fraction(mnist[1][:2000]) > 0.98


def test_scribbles_have_low_confidence():
    assert compute_confident_fraction(ml.synthetic_scribbles(300, seed=99)) < 0.1
    assert not ml.read(NET, ml.from_strokes([[(5, 5)]])).sure


@pytest.mark.parametrize(
    "generate_strokes",
    [
        outliers.generate_letter_strokes,
        outliers.generate_shape_strokes,
        outliers.generate_multi_digit_strokes,
    ],
)
def test_outliers_have_low_confidence(generate_strokes):
    rng = np.random.default_rng(99)
    assert compute_confident_fraction([ml.from_strokes(generate_strokes(rng)) for _ in range(200)]) <= 0.04


@pytest.mark.parametrize(("width", "height"), [(100, 70), (100, 100), (70, 100), (200, 60)])
def test_a_rectangle_has_low_confidence(width, height):
    rectangle = [(0, 0), (width, 0), (width, height), (0, height), (0, 0)]
    assert not ml.read(NET, ml.from_strokes([rectangle])).sure


def test_sixteen_has_low_confidence_as_one_digit():
    six = get_form_strokes(6, "plain")[0] + (30, 0)
    assert not ml.read(NET, ml.from_strokes([[(0, 0), (0, 100)], six])).sure


def test_read_rejects_a_batch(mnist):
    with pytest.raises(ValueError, match="one image, got 2"):
        ml.read(NET, mnist[1].images[:2])


def test_evidence_follows_the_weights():
    net, image = ml.mlp([784, 2]), np.zeros((28, 28), np.uint8)
    weights = net.layers[0].weights.value.reshape(28, 28, 2)
    weights[...] = 0
    weights[:14, :, 0] = weights[14:, :, 1] = 1  # the top half supports class 0, the bottom class 1
    image[4:8, 10:14] = image[20:24, 10:14] = 255
    expected = np.sign(image.astype(int)) * np.where(np.arange(28) < 14, 1, -1)[:, None]
    assert np.array_equal(np.sign(ml.evidence(net, image, 0)), expected)
    assert np.array_equal(np.sign(ml.evidence(net, image, 1)), -expected)
