"""Background subtraction: from a colour image to how much each pixel differs from the paper."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .components import EIGHT_CONNECTIVITY
from .normalisation import resize_by_area

MIN_CONTRAST = 8  # out of 255; a smaller difference from the paper is never ink


class Contrast(NamedTuple):
    """The result of `compute_contrast`. Both arrays have shape (height, width)."""

    values: np.ndarray  # about 0 on the paper, in any illumination, and positive on ink of any colour
    noise_floor: float  # the most that the paper's grain is expected to reach
    brightness: np.ndarray  # the image in grey, inverted if necessary so that the ink is dark


def compute_contrast(pixels: np.ndarray) -> Contrast:
    """Subtract the background from uint8 `pixels` (height, width, 3)."""
    window_size = max(pixels.shape[:2]) * 2 // 5 | 1  # wider than any stroke
    is_grey = (pixels == pixels[..., :1]).all()
    channels = pixels.transpose(2, 0, 1)[: 1 if is_grey else 3].astype(np.float32, order="C")
    for brightness in (channels.mean(axis=0), -channels.mean(axis=0)):
        if _is_bold_tight_crop(brightness, window_size):
            return Contrast(brightness.max() - brightness, MIN_CONTRAST, brightness)

    brightness = _combine_channels(channels, window_size)
    if min(brightness.shape) > 200:
        brightness = ndimage.uniform_filter(brightness, 2)  # reduces sensor noise
    contrast = apply_black_tophat(brightness, window_size)
    # Most pixels are paper, so the low percentiles give the paper's level and the size of its noise.
    lowest, paper_level = np.percentile(contrast, [5, 30]).tolist()
    return Contrast(contrast - paper_level, max(MIN_CONTRAST, 5 * (paper_level - lowest)), brightness)


def apply_black_tophat(brightness: np.ndarray, window_size: int) -> np.ndarray:
    """Return the depth of the dark features that are narrower than `window_size`, which shadows are not."""
    return ndimage.grey_closing(brightness, window_size) - brightness


def _combine_channels(channels: np.ndarray, window_size: int) -> np.ndarray:
    """Average the colour channels that agree on the polarity, inverted if the ink is the lighter."""
    # The polarity does not need the full resolution.
    step = 1 + int(np.searchsorted([85, 400], max(channels.shape[1:])))
    size = (-(-channels.shape[1] // step), -(-channels.shape[2] // step))
    scores = np.array(
        [_score_polarities(resize_by_area(channel, *size), window_size // step | 1) for channel in channels]
    )  # (channels, 2)
    polarity = scores.max(axis=0).argmax()
    agrees = (scores.argmax(axis=1) == polarity) & (scores[:, polarity] >= 0.001 * scores.max())
    return (1, -1)[polarity] * channels[agrees].mean(axis=0)


def _score_polarities(channel: np.ndarray, window_size: int) -> list[float]:
    """Return the evidence for dark ink and for light ink."""
    rows, columns = (((np.arange(16) + 0.5) * size / 16).astype(int) for size in channel.shape)
    local_median = ndimage.median_filter(channel[np.ix_(rows, columns)], 13)
    deviation = resize_by_area(local_median, *channel.shape) - channel
    scores = []
    for sign in (1, -1):
        # The paper inside a loop is narrow too, but only ink also deviates from the median.
        evidence = np.minimum(apply_black_tophat(sign * channel, window_size), sign * deviation).clip(0)
        scores.append(float((evidence * evidence * evidence).sum()))
    return scores


def _is_bold_tight_crop(brightness: np.ndarray, window_size: int) -> bool:
    """Return whether the dark pixels are one thick stroke that fills the image.

    Such an image has too little paper for the median and the percentiles to find.
    """
    height, width = brightness.shape
    darkest, lightest = brightness.min(), brightness.max()
    is_dark = brightness < (darkest + lightest) / 2
    is_narrow_image = 2.5 * width < height  # the crop of an upright 1, which may be nearly all ink
    edges = [is_dark[:2], is_dark[-2:]] + ([] if is_narrow_image else [is_dark[:, :2], is_dark[:, -2:]])
    is_dense = 0.25 < is_dark.mean() < (0.95 if is_narrow_image else 0.68)
    if not (is_dense and all(edge.any() for edge in edges) and width < 1.4 * height):
        return False
    is_paper_uniform = np.median(brightness[~is_dark]) > 0.25 * darkest + 0.75 * lightest
    areas = np.bincount(ndimage.label(is_dark, EIGHT_CONNECTIVITY)[0][is_dark])
    is_narrow = not ndimage.minimum_filter(is_dark, window_size, mode="constant").any()
    has_paper_corner = not is_dark[[0, 0, -1, -1], [0, -1, 0, -1]].all()
    return is_paper_uniform and has_paper_corner and is_narrow and areas.max() > 0.9 * areas.sum()
