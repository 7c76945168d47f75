"""Reading numbers of several digits from strokes and images."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

import mnistlib as ml
from mnistlib.data.synthetic.forms import load_digit_forms
from mnistlib.data.synthetic.glyphs import generate_digit_strokes, get_form_strokes
from mnistlib.data.synthetic.outliers import generate_number_strokes
from mnistlib.handwriting.numbers import has_several_digits

NET = ml.pretrained()


def write_number(text, pitch=95):
    """Return the strokes of `text`, 100 high, with one digit every `pitch`."""
    return [
        stroke + np.array([index * pitch, 0])
        for index, digit in enumerate(map(int, text))
        for stroke in get_form_strokes(digit, next(iter(load_digit_forms()[digit])))
    ]


def render_strokes(strokes, scale=1, margin=40):
    size = (np.concatenate(strokes).max(axis=0) + 2 * margin) * scale
    image = Image.new("L", size.astype(int).tolist(), 235)
    for stroke in strokes:
        points = (np.array(stroke) + margin) * scale
        ImageDraw.Draw(image).line(points.ravel().tolist(), 30, round(6 * scale), joint="curve")
    return image


@pytest.mark.parametrize("text", ["7", "16", "10", "11", "042", "2027", "1234567890"])
@pytest.mark.parametrize("to_source", [list, render_strokes])
def test_numbers_are_read_confidently(text, to_source):
    result = ml.predict_number(NET, to_source(write_number(text)))
    assert (result.text, result.is_confident) == (text, True)


@pytest.mark.parametrize(("to_source", "count"), [(list, 60), (render_strokes, 20)])
def test_most_random_numbers_are_read(to_source, count):
    rng, correct_count = np.random.default_rng(0), 0
    for _ in range(count):
        digits = rng.integers(10, size=3).tolist()
        strokes = [stroke for group in generate_number_strokes(digits, rng, (5, 40)) for stroke in group]
        origin = np.concatenate(strokes).min(axis=0)
        result = ml.predict_number(NET, to_source([stroke - origin for stroke in strokes]))
        correct_count += result.text == "".join(map(str, digits))
    assert correct_count >= 0.85 * count


def test_digits_describe_their_strokes_in_any_order():
    four_arm, four_stem, two = write_number("42")
    result = ml.predict_number(NET, [two, [], four_stem, [(500, -300)], four_arm])
    assert [(digit.label, digit.stroke_indices) for digit in result.digits] == [(4, (2, 4)), (2, (0,))]
    digit = result.digits[1]
    assert digit.box == (*two.min(axis=0), *two.max(axis=0))
    np.testing.assert_array_equal(digit.image, ml.from_strokes([two]))
    np.testing.assert_allclose(digit.probabilities, NET.predict_proba(digit.image)[0], atol=1e-5)


@pytest.mark.parametrize("scale", [0.3, 1, 8])
def test_image_boxes_are_in_source_coordinates(scale):
    strokes = write_number("32")
    result = ml.predict_number(NET, render_strokes(strokes, scale))
    expected = [[*stroke.min(axis=0), *stroke.max(axis=0)] for stroke in strokes]
    np.testing.assert_allclose(
        np.array([digit.box for digit in result.digits]) / scale - 40, expected, atol=9
    )


def test_every_type_of_image_source_is_accepted(tmp_path):
    image, path = render_strokes(write_number("58")), tmp_path / "number.png"
    image.save(path)
    for source in (path, str(path), io.BytesIO(path.read_bytes()), image, np.asarray(image.convert("RGB"))):
        assert ml.predict_number(NET, source).text == "58"


def test_touching_digits_are_cut_apart():
    image = render_strokes(write_number("60", pitch=60))
    assert ndimage.label(np.asarray(image) < 128)[1] == 1
    assert ml.predict_number(NET, image).text == "60"


def test_digits_that_share_a_stroke_are_not_misread_confidently():
    result = ml.predict_number(NET, render_strokes(write_number("800", pitch=68)))
    assert result.text == "800" or not result.is_confident


def test_a_number_in_a_ruled_cell_is_read():
    image = render_strokes(write_number("2027"))
    ImageDraw.Draw(image).rectangle((5, 5, image.width - 6, image.height - 6), outline=30, width=3)
    ImageDraw.Draw(image).line((0, 85, image.width, 89), 90, 2)
    assert ml.predict_number(NET, image).text == "2027"


@pytest.mark.parametrize(
    "mark",
    [[(80, 97), (82, 100)], [(84, 92), (76, 118)], [(-70, 50), (-25, 50)]],
    ids=["decimal point", "comma", "minus sign"],
)
@pytest.mark.parametrize("to_source", [list, lambda strokes: render_strokes(strokes, margin=90)])
@pytest.mark.parametrize("text", ["35", "14", "70"])
def test_punctuation_is_not_dropped_confidently(text, mark, to_source):
    assert not ml.predict_number(NET, to_source([*write_number(text, pitch=105), mark])).is_confident


def test_crossing_strokes_are_not_a_confident_eleven():
    strokes = [[(0, 0), (50, 100)], [(52, 0), (2, 100)]]
    assert not ml.predict_number(NET, strokes).is_confident
    assert not has_several_digits(NET, strokes)


def test_has_several_digits():
    rng = np.random.default_rng(0)
    assert not any(has_several_digits(NET, generate_digit_strokes(index % 10, rng)) for index in range(50))
    assert has_several_digits(NET, write_number("10"))
    assert has_several_digits(NET, render_strokes(write_number("10")))
    assert not has_several_digits(ml.mlp([784, 3]), write_number("10"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "empty"),
        (None, "strokes must be"),
        ([(1, 2), (3, 4)], r"strokes\[0\]"),
        ([[(index, 0), (index, 9)] for index in range(301)], "limited to 300 strokes"),
        (np.full((40, 90), 200, np.uint8), "blank"),
        ("missing.png", "missing.png"),
    ],
)
def test_invalid_sources_are_rejected(source, message):
    with pytest.raises(ValueError, match=message):
        ml.predict_number(NET, source)


def test_a_network_for_other_classes_is_rejected():
    with pytest.raises(ValueError, match="digits 0 to 9"):
        ml.predict_number(ml.mlp([784, 3]), write_number("10"))
