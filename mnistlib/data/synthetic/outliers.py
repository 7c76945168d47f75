"""Synthetic drawings that are not one digit. Training on them teaches a network low confidence."""

from enum import Enum, auto

import numpy as np

from ..dataset import Dataset
from .curves import interpolate_spline, sample_form_strokes
from .forms import load_outlier_forms
from .glyphs import build_rotation_matrix, generate_digit_strokes, rasterise_drawings


class ScribbleType(Enum):
    """The kinds of random path that `generate_scribble_strokes` draws."""

    RANDOM_SPLINE = auto()
    RANDOM_POLYLINE = auto()
    ZIGZAG = auto()
    SPIRAL = auto()
    BLOB = auto()
    RANDOM_WALK = auto()
    RANDOM_SEGMENTS = auto()


SCRIBBLE_PROBABILITIES = [0.3, 0.15, 0.15, 0.08, 0.07, 0.15, 0.1]  # in the order of ScribbleType


def synthetic_scribbles(count: int, seed: int = 0) -> Dataset:
    """Generate `count` unlabelled scribbles."""
    rng = np.random.default_rng(seed)
    return Dataset(rasterise_drawings((generate_scribble_strokes(rng) for _ in range(count)), rng))


def generate_outliers(count: int, seed: int = 0) -> Dataset:
    """Generate `count` unlabelled letters, multi-digit numbers, shapes and scribbles."""
    rng = np.random.default_rng(seed)
    generators = [
        generate_letter_strokes,
        generate_multi_digit_strokes,
        generate_shape_strokes,
        generate_scribble_strokes,
    ]
    indices = rng.choice(len(generators), count, p=[0.42, 0.25, 0.2, 0.13])
    return Dataset(rasterise_drawings((generators[index](rng) for index in indices), rng))


def generate_letter_strokes(rng: np.random.Generator) -> list[np.ndarray]:
    """Return a random letter that resembles no digit."""
    return _sample_any_form(load_outlier_forms("letters"), rng, rounding_probability=0.25)


def generate_shape_strokes(rng: np.random.Generator) -> list[np.ndarray]:
    """Return a random geometric shape, symbol or doodle."""
    # Corners are never rounded: a rounded polygon is a 0.
    return _sample_any_form(load_outlier_forms("shapes"), rng, rounding_probability=0, max_noise_scale=0.7)


def _sample_any_form(
    forms: dict[str, list[str]],
    rng: np.random.Generator,
    rounding_probability: float,
    max_noise_scale: float = 1.2,
) -> list[np.ndarray]:
    all_forms = [form for variants in forms.values() for form in variants]
    form, noise_scale = all_forms[rng.integers(len(all_forms))], rng.uniform(0.2, max_noise_scale)
    return sample_form_strokes(form, rng, noise_scale, rng.lognormal(0, 0.25), rounding_probability)


def generate_multi_digit_strokes(rng: np.random.Generator) -> list[np.ndarray]:
    """Return a random number of two to four digits."""
    digits = rng.integers(10, size=rng.choice([2, 3, 4], p=[0.85, 0.12, 0.03]))
    digits[rng.random(len(digits)) < 0.25] = 1  # a narrow 1 is the easiest digit to overlook
    return [stroke for strokes in generate_number_strokes(digits.tolist(), rng) for stroke in strokes]


def generate_number_strokes(
    digits: list[int], rng: np.random.Generator, gap_range: tuple[float, float] = (-5, 45)
) -> list[list[np.ndarray]]:
    """Return the strokes of each of `digits`, left to right. Gaps are in percent of the digit height."""
    shear_matrix = np.array([[1, 0], [rng.normal(-0.08, 0.12), 1]])
    width_scale = rng.uniform(0.65, 1.05)
    drawings, left = [], 0.0
    for digit in digits:
        scale = np.array([width_scale, 1]) * rng.lognormal(0, 0.13)
        strokes = [stroke * scale for stroke in generate_digit_strokes(digit, rng)]
        points = np.concatenate(strokes)
        width = np.ptp(points[:, 0])
        margin = max(0, 30 - width) / 2  # keeps a plain 1 from merging with the adjacent stroke
        offset = [left + margin - points[:, 0].min(), rng.normal(0, 7) - 50 * scale[1]]
        drawings.append([(stroke + offset) @ shear_matrix for stroke in strokes])
        left += width + 2 * margin + rng.uniform(*gap_range)
    return drawings


def generate_scribble_strokes(rng: np.random.Generator) -> list[np.ndarray]:
    """Return a random path, randomly rotated and scaled."""
    point_count = int(7 * 6 ** (rng.random() ** 2))  # usually low: sparse scribbles are hardest to reject
    match list(ScribbleType)[rng.choice(len(ScribbleType), p=SCRIBBLE_PROBABILITIES)]:
        case ScribbleType.RANDOM_SPLINE:
            strokes = [interpolate_spline(rng.uniform(0, 100, (point_count + 1, 2)))]
        case ScribbleType.RANDOM_POLYLINE:
            strokes = [rng.uniform(0, 100, (point_count, 2))]
        case ScribbleType.ZIGZAG:
            points = np.column_stack([100 * (np.arange(point_count) % 2), np.linspace(0, 100, point_count)])
            strokes = [points + rng.normal(0, rng.uniform(1, 10), points.shape)]
        case ScribbleType.SPIRAL:
            radii = np.linspace(0, 1, 200)
            angles = radii * 2 * np.pi * (2.2 + 10 * rng.random() ** 2)
            strokes = [50 * radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])]
        case ScribbleType.BLOB:
            strokes = [rng.normal(0, 20, (point_count * 5, 2)).clip(-40, 40)]
        case ScribbleType.RANDOM_WALK:
            strokes = [interpolate_spline(rng.normal(0, 20, (point_count + 10, 2)).cumsum(axis=0))]
        case ScribbleType.RANDOM_SEGMENTS:
            strokes = list(rng.uniform(0, 100, (int(rng.integers(5, 10)), 2, 2)))
    affine_matrix = build_rotation_matrix(rng.uniform(0, np.pi)) * rng.uniform(0.45, 1, 2)
    return [stroke @ affine_matrix for stroke in strokes]
