"""Synthetic digits, including the regional forms that MNIST's American writers rarely used."""

from collections.abc import Iterable

import numpy as np

from ...preprocessing.normalisation import IMAGE_SIZE
from ...preprocessing.rasterisation import rasterise_normalised
from ..dataset import Dataset
from .curves import interpolate_spline, parse_form, sample_form_strokes
from .forms import load_digit_forms

PEN_WIDTH_RANGE = (1.7, 3.2)


def synthetic_digits(count: int, seed: int = 0) -> Dataset:
    """Generate `count` labelled digits, each with a random form, distortion and stroke width."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 10
    drawings = (generate_digit_strokes(label, rng) for label in labels.tolist())
    return Dataset(rasterise_drawings(drawings, rng), labels, origin="synthetic digits")


def rasterise_drawings(drawings: Iterable[list[np.ndarray]], rng: np.random.Generator) -> np.ndarray:
    """Return uint8 (n, 28, 28): each drawing, normalised, with a random stroke width."""
    images = [rasterise_normalised(strokes, rng.uniform(*PEN_WIDTH_RANGE)) for strokes in drawings]
    return np.array(images, np.uint8).reshape(-1, IMAGE_SIZE, IMAGE_SIZE)


def get_form_strokes(digit: int, form: str) -> list[np.ndarray]:
    """Return the undistorted strokes of `digit`; `form` is a name in assets/glyphs/digits.json."""
    return [
        interpolate_spline(points, corners)
        for points, corners, _ in parse_form(load_digit_forms()[digit][form])
    ]


def generate_digit_strokes(digit: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Return the strokes of a random form of `digit`, randomly distorted."""
    forms = list(load_digit_forms()[digit].values())
    form = forms[rng.integers(len(forms))]
    if digit == 1:  # less distortion: a 1 has few features, and with a rounded top it is a 7
        return sample_form_strokes(form, rng, rng.uniform(0.4, 0.9), rng.lognormal(0, 0.22), 0)
    width_scale = rng.lognormal(0, 0.28)
    if digit == 4:  # a narrower 4 is a 1 with a flag
        width_scale = max(width_scale, 0.8)
    return sample_form_strokes(form, rng, rng.uniform(0.4, 1.2), width_scale, 0.15)


def build_rotation_matrix(angle: float) -> np.ndarray:
    """Return the matrix for which `points @ matrix` rotates clockwise by `angle`, in radians."""
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
