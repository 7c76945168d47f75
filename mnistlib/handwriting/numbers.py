"""Reading a number of several digits: segmentation by recognition.

The ink is split into fragments, each run of consecutive fragments is classified as a candidate
digit, and dynamic programming selects the sequence of runs with the lowest total cost.
"""

import math
import os
from typing import NamedTuple

import numpy as np

from ..data.class_names import has_digit_names
from ..model.network import Network
from ..nn.losses import softmax
from ..preprocessing.boxes import merge_boxes
from ..preprocessing.fragments import Fragments, split_strokes
from ..preprocessing.image_file import ImageSource, get_source_name, read_image_with_size
from ..preprocessing.normalisation import IMAGE_SIZE
from ..preprocessing.rasterisation import Strokes
from ..runtime.files import wrap_file_errors
from .prediction import CONFIDENCE_THRESHOLD

Run = tuple[int, int]  # (start, stop): a slice of the fragments

# Lengths are in digit heights. Costs are per unit of length, and are added to negative log probabilities.
MAX_RUN_WIDTH = 2.0
MIN_HEIGHT, SHORT_COST = 0.6, 12.0
MAX_WIDTH, WIDE_COST = 1.0, 2.0
GAP_COST = 6.0  # for white space inside a digit
OVERLAP_COST = 2.0  # for the overlap of adjacent digits
DIGIT_COST = 1.5  # for each digit, so that the flag and the stem of a 1 are not read as 11
MAX_CONFIDENT_LAYOUT_COST = 2.0  # above it, a run has the wrong size for a digit of this number
MAX_CONFIDENT_OVERLAP = 0.3  # the two strokes of an X are not a confident 11


class DigitPrediction(NamedTuple):
    """One digit of a number."""

    label: int
    is_confident: bool
    probabilities: np.ndarray  # (10,)
    box: tuple[float, float, float, float]  # (left, top, right, bottom), in source coordinates
    image: np.ndarray  # uint8 (28, 28): the network's input
    stroke_indices: tuple[int, ...]  # indices into the source's strokes; empty for an image


class NumberPrediction(NamedTuple):
    """The result of `predict_number`."""

    text: str  # leading zeros are kept, as in "042"
    is_confident: bool
    digits: list[DigitPrediction]  # from left to right


def predict_number(net: Network, source: "Strokes | ImageSource") -> NumberPrediction:
    """Read one line of handwritten digits.

    net: a classifier of 28x28 digits, such as `pretrained()`.
    source: strokes, as for `from_strokes`; or a path, binary stream, PIL image or array of pixels.

    The result is confident if every digit is, and no mark looks like a decimal point, a comma or a
    minus sign. Those are not read.
    """
    validate_digit_network(net)
    fragments = _split_source(source)
    runs = _list_candidate_runs(fragments)
    images = np.array([fragments.render(start, stop) for start, stop in runs])
    probabilities = softmax(net.activations(images))
    layout_costs = np.array([_compute_layout_cost(fragments, run) for run in runs])
    costs = _compute_recognition_costs(probabilities) + layout_costs + DIGIT_COST
    is_confident = probabilities.max(axis=1) > CONFIDENCE_THRESHOLD
    is_confident &= layout_costs <= MAX_CONFIDENT_LAYOUT_COST
    is_confident &= [_compute_overlap(fragments, start) <= MAX_CONFIDENT_OVERLAP for start, _ in runs]

    digits = []
    for index in _find_cheapest_partition(runs, costs):
        run = slice(*runs[index])
        left, top, right, bottom = merge_boxes(fragments.boxes[run]).ravel().tolist()
        digits.append(
            DigitPrediction(
                label=int(probabilities[index].argmax()),
                is_confident=bool(is_confident[index]),
                probabilities=probabilities[index],
                box=(left, top, right, bottom),
                image=images[index],
                stroke_indices=tuple(sorted(fragments.stroke_indices[run])),
            )
        )
    text = "".join(str(digit.label) for digit in digits)
    are_all_confident = all(digit.is_confident for digit in digits)
    return NumberPrediction(text, are_all_confident and not fragments.has_punctuation, digits)


def has_several_digits(net: Network, source: "Strokes | ImageSource") -> bool:
    """Return whether `source` holds two or more digits. Always False if `net` was not trained on MNIST."""
    if not net.is_trained_on_mnist:
        return False
    return sum(digit.is_confident for digit in predict_number(net, source).digits) >= 2


def validate_digit_network(net: Network) -> None:
    """Raise unless `net` has the inputs and outputs of a classifier of 28x28 digits."""
    has_inputs = isinstance(net, Network) and math.prod(net.input_shape) == IMAGE_SIZE**2
    if not (has_inputs and has_digit_names(net.class_names, net.classes)):
        raise ValueError(
            f"net must be a Network that classifies 28x28 images as the digits 0 to 9, got {net!r:.60}"
        )


def _split_source(source: "Strokes | ImageSource") -> Fragments:
    """Tell strokes from an image by the type of `source`, and split it into fragments."""
    if isinstance(source, np.ndarray):
        is_image = source.dtype != object and source.shape[2:] != (2,)  # (strokes, points, 2) is strokes
    else:
        is_image = isinstance(source, str | os.PathLike) or hasattr(source, "read") or hasattr(source, "mode")
    if not is_image:
        return split_strokes(source)  # type: ignore[arg-type]

    from ..preprocessing.image_fragments import split_image  # SciPy is slow to import

    pixels, source_size = read_image_with_size(source)  # type: ignore[arg-type]
    with wrap_file_errors(get_source_name(source)):  # type: ignore[arg-type]
        return split_image(pixels, source_size)


def _list_candidate_runs(fragments: Fragments) -> list[Run]:
    """Return the runs that could be one digit, sorted by start. All fragments together are always one."""
    boxes = fragments.layout_boxes
    runs = {(0, len(boxes))}
    for start in range(len(boxes)):
        for stop in range(start + 1, min(start + fragments.max_run_length, len(boxes)) + 1):
            if stop == start + 1 or np.ptp(boxes[start:stop, :, 0]) <= MAX_RUN_WIDTH:
                runs.add((start, stop))
    return sorted(runs)


def _compute_recognition_costs(probabilities: np.ndarray) -> np.ndarray:
    """Return each candidate's negative log probability of being its most probable digit.

    The network answers a non-digit with a uniform distribution. Subtracting the median removes
    that component, so a non-digit costs more than a digit that is merely ambiguous.
    """
    return -np.log(probabilities.max(axis=1) - np.median(probabilities, axis=1) + 0.001)


def _compute_layout_cost(fragments: Fragments, run: Run) -> float:
    """Return the cost of a run's geometry, which normalisation hides from the network."""
    start, stop = run
    boxes = fragments.layout_boxes
    lefts, rights = boxes[:, :, 0].T
    width, height = np.ptp(boxes[start:stop].reshape(-1, 2), axis=0)
    gaps = lefts[start + 1 : stop] - np.maximum.accumulate(rights[start : stop - 1])
    cost = SHORT_COST * max(MIN_HEIGHT - height, 0) + WIDE_COST * max(width - MAX_WIDTH, 0)
    cost += GAP_COST * gaps.clip(0).sum()
    return float(cost + OVERLAP_COST * _compute_overlap(fragments, start))


def _compute_overlap(fragments: Fragments, index: int) -> float:
    """Return how far the fragments before `index` extend to the right of where the others begin."""
    lefts, rights = fragments.layout_boxes[:, :, 0].T
    return max(rights[:index].max(initial=-np.inf) - lefts[index:].min(), 0)


def _find_cheapest_partition(runs: list[Run], costs: np.ndarray) -> list[int]:
    """Return the indices of the `runs` that cover each fragment once, at the lowest total cost."""
    # best[n] is the (total cost, run indices) of the cheapest partition of the first n fragments.
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
    for index, (start, stop) in enumerate(runs):  # sorted by start, so best[start] is final
        total_cost = best[start][0] + costs[index]
        if stop not in best or total_cost < best[stop][0]:
            best[stop] = total_cost, [*best[start][1], index]
    return best[max(best)][1]
