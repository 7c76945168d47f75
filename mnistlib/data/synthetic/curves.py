"""Pen paths from the text notation of a form, and the random distortions that imitate a writer.

A form is a list of x,y control points on a grid 100 high, with y pointing down, that a spline
passes through. ";" makes the point before it a corner, "|" starts a new stroke, and a stroke that
begins with "?" is omitted with probability 0.5.
"""

import re
from functools import cache
from typing import NamedTuple

import numpy as np

SAMPLES_PER_SEGMENT = 6  # points on the spline from one control point to the next


class ControlPolygon(NamedTuple):
    """One stroke of a form."""

    points: np.ndarray  # (point_count, 2)
    corner_indices: tuple[int, ...]
    is_optional: bool


@cache
def parse_form(form: str) -> list[ControlPolygon]:
    """Parse the text notation into one control polygon for each stroke."""
    polygons = []
    for text in form.split("|"):
        matches = re.findall(r"(-?\d+),(-?\d+)(;?)", text)
        points = np.array([(float(x), float(y)) for x, y, _ in matches])
        corner_indices = tuple(index for index, (_, _, corner) in enumerate(matches) if corner)
        polygons.append(ControlPolygon(points, corner_indices, "?" in text))
    return polygons


def interpolate_spline(points: np.ndarray, corner_indices: tuple[int, ...] = ()) -> np.ndarray:
    """Sample a Catmull-Rom spline through `points`, with a discontinuous tangent at each corner."""
    chords = np.diff(points, axis=0)
    tangents = (chords[:-1] + chords[1:]) / 2  # at the interior points
    outgoing, incoming = np.concatenate([chords[:1], tangents]), np.concatenate([tangents, chords[-1:]])
    for index in corner_indices:
        outgoing[index], incoming[index - 1] = chords[index], chords[index - 1]
    t = (np.arange(SAMPLES_PER_SEGMENT) / SAMPLES_PER_SEGMENT)[:, None, None]
    path = points[:-1] + t * t * (3 - 2 * t) * chords + t * (1 - t) * ((1 - t) * outgoing - t * incoming)
    return np.concatenate([path.swapaxes(0, 1).reshape(-1, 2), points[-1:]])


def sample_form_strokes(
    form: str, rng: np.random.Generator, noise_scale: float, width_scale: float, rounding_probability: float
) -> list[np.ndarray]:
    """Return the strokes of `form` with random distortions.

    noise_scale: multiplies the size of the local distortions; 1 is fast handwriting.
    width_scale: multiplies the x coordinates.
    rounding_probability: for each stroke, that its corners are smoothed.
    """
    strokes = []
    for points, corner_indices, is_optional in parse_form(form):
        if is_optional and rng.random() < 0.5:
            continue
        points = points + rng.normal(0, 3 * noise_scale, points.shape) + rng.normal(0, 2.5 * noise_scale, 2)
        stroke = interpolate_spline(points, () if rng.random() < rounding_probability else corner_indices)
        strokes.append(_perturb_endpoints(stroke, noise_scale, rng))
    if rng.random() < 0.04:  # the pen is not lifted between strokes
        strokes = [np.concatenate(strokes)]

    # The remaining distortions are the same for all strokes: proportions, a smooth displacement, slant.
    strokes = _warp_strokes(strokes, *rng.normal(0, 0.3 * noise_scale, 2))
    frequencies, phases = rng.normal(0, 0.03, (2, 4)), rng.uniform(0, 2 * np.pi, 4)
    amplitudes = rng.normal(0, 3.5 * noise_scale, (4, 2))
    affine_matrix = np.array([[width_scale, rng.normal(-0.02, 0.1)], [rng.normal(-0.08, 0.19), 1]])
    strokes = [(s + np.sin(s @ frequencies + phases) @ amplitudes) @ affine_matrix for s in strokes]
    if rng.random() < 0.25:  # mouse input: fewer points, with jitter
        step = int(rng.integers(2, 5))
        strokes = [np.concatenate([stroke[:-1:step], stroke[-1:]]) for stroke in strokes]
        strokes = [stroke + rng.normal(0, 1.5, stroke.shape) for stroke in strokes]
    return strokes


def _warp_strokes(strokes: list[np.ndarray], vertical_warp: float, taper: float) -> list[np.ndarray]:
    """Move the middle down (`vertical_warp` > 0), and make the bottom wider than the top (`taper` > 0)."""
    centre_x = np.concatenate(strokes)[:, 0].mean()
    warped = []
    for stroke in strokes:
        x, y = stroke[:, 0] - centre_x, stroke[:, 1] / 100
        warped_y = y + min(max(vertical_warp, -0.7), 0.7) * y * (1 - y)
        warped.append(np.column_stack([x * np.exp(taper * (y - 0.5)), 100 * warped_y]))
    return warped


def _perturb_endpoints(stroke: np.ndarray, noise_scale: float, rng: np.random.Generator) -> np.ndarray:
    """Randomly truncate, extend or add a hook to each end of `stroke`."""
    for _ in range(2):
        sample = rng.random()
        if sample < 0.2 and len(stroke) > 2 * SAMPLES_PER_SEGMENT:
            stroke = stroke[: -int(rng.integers(1, 4))]
        elif sample < 0.4:
            stroke = np.vstack([stroke, stroke[-1] + (stroke[-1] - stroke[-2]) * rng.uniform(0, 2)])
        elif sample < 0.55:
            stroke = np.vstack([stroke, stroke[-1] + rng.normal(0, 6 * noise_scale, 2)])
        stroke = stroke[::-1]
    return stroke
