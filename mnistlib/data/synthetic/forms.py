"""The tables of synthetic forms in assets/glyphs/, each read on first use. `curves` defines the notation."""

import json
from functools import cache
from pathlib import Path
from typing import Literal

GLYPH_DIRECTORY = Path(__file__).parents[2] / "assets" / "glyphs"


@cache
def load_digit_forms() -> dict[int, dict[str, str]]:
    """The forms of each digit, by name: `load_digit_forms()[7]["crossed"]`."""
    forms = json.loads((GLYPH_DIRECTORY / "digits.json").read_bytes())
    return {int(digit): named_forms for digit, named_forms in forms.items()}


@cache
def load_outlier_forms(category: Literal["letters", "shapes"]) -> dict[str, list[str]]:
    """The forms of each letter or shape: `load_outlier_forms("letters")["A"]`."""
    return json.loads((GLYPH_DIRECTORY / f"{category}.json").read_bytes())
