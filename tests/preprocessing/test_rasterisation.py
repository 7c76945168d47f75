"""Strokes to normalised images."""

import numpy as np
import pytest

import mnistlib as ml
from mnistlib.data.synthetic.glyphs import generate_digit_strokes, get_form_strokes
from mnistlib.preprocessing.normalisation import compute_centre_of_mass, crop_to_ink


@pytest.mark.parametrize("seed", range(30))
def test_result_is_invariant_to_position_scale_and_stray_dots(seed):
    rng = np.random.default_rng(seed)
    strokes = generate_digit_strokes(seed % 10, rng)
    image = ml.from_strokes(strokes)
    factor, offset = 10 ** rng.uniform(-2, 3), rng.uniform(-1000, 1000, 2)
    assert np.array_equal(ml.from_strokes([stroke * factor + offset for stroke in strokes]), image)
    dot = rng.uniform(-300, 300, 2)
    assert np.array_equal(ml.from_strokes([[dot, dot + 1], *strokes, [], [-dot]]), image)
    assert (image.dtype, image.shape, image.max(), max(crop_to_ink(image).shape)) == (
        np.uint8,
        (28, 28),
        255,
        20,
    )
    if not (image[[0, -1]].any() or image[:, [0, -1]].any()):
        assert compute_centre_of_mass(image) == pytest.approx((14, 14), abs=0.5)


def test_detached_strokes_and_dotted_lines_are_kept():
    body, top_bar = get_form_strokes(5, "loose top bar")
    assert not np.array_equal(ml.from_strokes([body, top_bar]), ml.from_strokes([body]))
    assert ml.pretrained().predict(
        ml.from_strokes([[point] for point in get_form_strokes(3, "plain")[0]])
    ) == [3]


@pytest.mark.parametrize(
    ("strokes", "message"),
    [
        ([], "empty"),
        ([[]], "empty"),
        ([(1, 2), (3, 4)], r"strokes\[0\]"),
        ([[(0, np.nan)]], "finite"),
        (None, "list"),
    ],
)
def test_invalid_strokes_are_rejected(strokes, message):
    with pytest.raises(ValueError, match=message):
        ml.from_strokes(strokes)
