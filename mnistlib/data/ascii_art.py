"""Images as ASCII art."""

import numpy as np
from numpy.typing import ArrayLike

from .pixels import to_pixels

SHADES = np.array(list(" .:-=+*#%@"))


def ascii_art(image: ArrayLike) -> str:
    """An image (height, width) as text. Each pixel is two characters, which makes it about square."""
    pixels = to_pixels(image)
    if pixels.shape[2:] == (3,):
        pixels = pixels.mean(axis=2)  # colour is shown as grey
    if pixels.ndim != 2:
        raise ValueError(f"expected one image of shape (height, width), got {pixels.shape}")
    shades = SHADES[pixels.astype(int) * len(SHADES) // 256]
    return "\n".join("".join(row).rstrip() for row in shades.repeat(2, axis=1))
