"""From a sketch to what a pad displays: its segments, each with an image and a reading."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ...handwriting.numbers import has_several_digits, predict_number
from ...handwriting.prediction import CONFIDENCE_THRESHOLD, Reading
from ...model.network import Network
from ...nn.losses import softmax
from ...preprocessing.rasterisation import from_strokes, rasterise_unnormalised
from .function_classifier import FunctionClassifier
from .sketch import CANVAS_SIZE, Sketch, Stroke

Classifier = Network | FunctionClassifier


@dataclass(frozen=True, eq=False)
class Segment:
    """The part of a sketch that takes one label: all of it, or one digit of a number."""

    key: Hashable  # identifies the same ink in a later prediction
    strokes: tuple[Stroke, ...]  # empty for an upload
    image: np.ndarray
    reading: Reading | None  # None if there is no classifier yet
    box: tuple[float, ...] = ()  # left, top, right, bottom; for a digit of a number


@dataclass(frozen=True, eq=False)
class Prediction:
    """The result of classifying `sketch` with `classifier`."""

    sketch: Sketch
    classifier: Classifier | None
    segments: tuple[Segment, ...] = ()
    is_confident: bool = False
    has_several_digits: bool = False
    error: Exception | None = None


def predict_symbol(
    sketch: Sketch, classifier: Classifier | None, normalise: bool, is_digit: bool
) -> Prediction:
    """Classify a non-empty `sketch` as one symbol. With `is_digit`, also detect a multi-digit number."""
    if sketch.upload and sketch.upload.image is not None:
        image = sketch.upload.image
    elif normalise:
        image = from_strokes(sketch.strokes)
    else:
        image = rasterise_unnormalised(sketch.strokes, CANVAS_SIZE)

    if classifier is None:
        return Prediction(sketch, None, (Segment((), sketch.strokes, image, None),))
    is_number = False
    if isinstance(classifier, FunctionClassifier):
        probabilities = classifier.predict_proba(image[None])[0]
    else:
        probabilities = softmax(classifier.activations(image))[0]
        # Segmentation is too slow for every pointer move, and a labelled sketch is one symbol by definition.
        if is_digit and not sketch.is_pen_down and not sketch.saved_ids:
            with suppress(ValueError):  # ink with too many fragments for a number may still be one digit
                is_number = has_several_digits(classifier, _get_source(sketch))
    is_confident = bool(probabilities.max() > CONFIDENCE_THRESHOLD) and not is_number
    segment = Segment(
        (), sketch.strokes, image, Reading(int(probabilities.argmax()), is_confident, probabilities)
    )
    return Prediction(sketch, classifier, (segment,), is_confident, is_number)


def predict_digits(sketch: Sketch, net: Network) -> Prediction:
    """Segment a non-empty `sketch` into digits, and classify each."""
    number = predict_number(net, _get_source(sketch))
    segments = tuple(
        Segment(
            key=tuple(digit.stroke_indices or digit.box),
            strokes=tuple(sketch.strokes[index] for index in digit.stroke_indices),
            image=digit.image,
            reading=Reading(digit.label, digit.is_confident, digit.probabilities),
            box=tuple(digit.box),
        )
        for digit in number.digits
    )
    return Prediction(sketch, net, segments, number.is_confident)


def _get_source(sketch: Sketch) -> np.ndarray | tuple[Stroke, ...]:
    return sketch.upload.pixels if sketch.upload else sketch.strokes
