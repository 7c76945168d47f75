"""Decoding a scan, photo or screenshot, and converting one digit in it to an MNIST-like image."""

import os
import warnings
from pathlib import Path
from typing import IO, TYPE_CHECKING, TypeAlias

import numpy as np

from ..runtime.files import PathLike, wrap_file_errors
from .normalisation import normalise
from .signatures import HEADER_SIZE, reject_unsupported_format

if TYPE_CHECKING:  # Pillow is imported on first use, so that `import mnistlib` works without it
    from PIL import Image

ImageSource: TypeAlias = "PathLike | IO[bytes] | Image.Image | np.ndarray"

# Raster formats only: Pillow decodes some others, such as EPS, by running an external program.
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM", "AVIF", "JPEG2000", "ICO", "TGA")
IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".avif", ".jp2", ".ico", ".tga"),
)
MAX_PIXELS = 80_000_000
WORKING_SIDE = 640  # larger images are downscaled to this first
SIZE_LIMIT_MESSAGE = f"the image exceeds the limit of {MAX_PIXELS // 1_000_000} megapixels"


def from_picture(source: ImageSource) -> np.ndarray:
    """The digit in a file, binary stream, PIL image or array, as a (28, 28) image of light ink on black."""
    colours = read_image_file(source)
    with wrap_file_errors(get_source_name(source)):
        return normalise_image(colours)


def normalise_image(colours: np.ndarray) -> np.ndarray:
    """`from_picture` for decoded uint8 pixels (height, width, 3)."""
    from .segmentation import segment_digit  # SciPy is slow to import

    return normalise(segment_digit(colours))


def convert_to_grey(colours: np.ndarray) -> np.ndarray:
    """The mean of red, green and blue."""
    return ((colours[..., 0].astype(np.uint16) + colours[..., 1] + colours[..., 2] + 1) // 3).astype(np.uint8)


def read_image_file(source: ImageSource, longer_side: int | None = WORKING_SIDE) -> np.ndarray:
    """Decode `source` to uint8 (height, width, 3): upright, opaque, and at most `longer_side` pixels a side.

    An array has shape (height, width), or (height, width, channels) for grey, RGB or RGBA.
    """
    return read_image_with_size(source, longer_side)[0]


def read_image_with_size(
    source: ImageSource, longer_side: int | None = WORKING_SIDE
) -> tuple[np.ndarray, tuple[int, int]]:
    """The result of `read_image_file`, and the upright (width, height) before downscaling."""
    with wrap_file_errors(get_source_name(source), SyntaxError, EOFError):
        if isinstance(source, str | os.PathLike):
            with Path(source).expanduser().open("rb") as stream:
                return decode_image(stream, longer_side)
        return decode_image(source, longer_side)


def read_image_size(path: PathLike) -> tuple[int, int]:
    """The stored (width, height) of an image file, from its header alone."""
    with wrap_file_errors(path), Path(path).open("rb") as stream:
        return _open_image(stream).size


def decode_image(
    source: "IO[bytes] | Image.Image | np.ndarray", longer_side: int | None
) -> tuple[np.ndarray, tuple[int, int]]:
    """`read_image_with_size` for a source that is open already. Errors do not name it."""
    from PIL import Image, ImageOps

    if isinstance(source, np.ndarray):
        source = Image.fromarray(_to_uint8(source))
    if isinstance(source, Image.Image):
        image = ImageOps.exif_transpose(source)  # a copy, so that `source` is not modified
        size = image.size
    else:
        image = _open_image(source)
        size = image.size
        if longer_side:
            image.draft(None, (longer_side, longer_side))  # a JPEG decodes directly to a smaller size
        ImageOps.exif_transpose(image, in_place=True)
        if (size[0] > size[1]) != (image.width > image.height):  # rotated by 90 degrees
            size = size[1], size[0]
    return _convert_to_rgb(image, longer_side), size


def is_image_name(name: str) -> bool:
    """Whether a file name ends with the suffix of a supported image format."""
    return name.lower().endswith(IMAGE_SUFFIXES)


def get_source_name(source: ImageSource) -> str:
    """The name of `source` in error messages."""
    return str(source if isinstance(source, str | os.PathLike) else getattr(source, "name", "image"))


def _open_image(stream: IO[bytes]) -> "Image.Image":
    """Read and validate the header; Pillow decodes the pixels later."""
    from PIL import Image

    if not hasattr(stream, "read"):
        raise ValueError(f"expected a path, binary stream, PIL image or array, got {type(stream).__name__}")
    Image.init()  # registers the formats of this version of Pillow; 11.0 has no AVIF
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(stream, formats=[name for name in FORMATS if name in Image.OPEN])
    except Image.UnidentifiedImageError as error:
        stream.seek(0)
        reject_unsupported_format(stream.read(HEADER_SIZE))
        raise ValueError("this is not a PNG, JPEG, BMP, GIF, TIFF, WebP or other supported image") from error
    except Image.DecompressionBombError as error:
        raise ValueError(SIZE_LIMIT_MESSAGE) from error
    if image.width * image.height > MAX_PIXELS:
        raise ValueError(SIZE_LIMIT_MESSAGE)
    # The further frames of a camera's JPEG (MPO) are previews of the first.
    if image.format != "MPO" and getattr(image, "is_animated", False):
        raise ValueError(f"this {image.format} file has several frames; save each frame as its own file")
    return image


def _to_uint8(array: np.ndarray) -> np.ndarray:
    """Scale by the bit depth that the values use, since 16-bit files often hold 8-bit or 12-bit data."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim < 2 or array.shape[2:] not in [(), (3,), (4,)] or array.size == 0:
        raise ValueError(f"expected shape (height, width) or (height, width, 1, 3 or 4), got {array.shape}")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise ValueError(SIZE_LIMIT_MESSAGE)
    if array.dtype.kind not in "buif" or not 0 <= array.min() <= (peak := array.max()) < np.inf:
        raise ValueError(f"pixels must be finite numbers >= 0; this {array.dtype} array has others")
    if 1 + 1e-6 < peak < 2:  # no integer scale has such a peak
        position = list(map(int, np.unravel_index(array.argmax(), array.shape)))
        raise ValueError(f"the pixel at {position} is {peak:g}, but fractional pixels must be from 0 to 1")
    max_value = 1 if peak <= 1 + 1e-6 else max(255, 2 ** int(peak).bit_length() - 1)
    if array.dtype == np.uint8 and max_value == 255:
        return array
    return np.rint(array * np.float32(255 / max_value)).astype(np.uint8)


def _convert_to_rgb(image: "Image.Image", longer_side: int | None) -> np.ndarray:
    from PIL import Image

    if image.mode.startswith(("I", "F")):  # more than 8 bits, which convert() would clip
        image = Image.fromarray(_to_uint8(np.asarray(image)))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    if longer_side and max(image.size) > longer_side:
        image.thumbnail((longer_side, longer_side), Image.Resampling.BOX)
    return _composite_alpha(np.asarray(image)) if mode == "RGBA" else np.asarray(image)


def _composite_alpha(rgba: np.ndarray) -> np.ndarray:
    """Composite over the paper's colour if there is paper, otherwise over one that contrasts with the ink."""
    colours, alpha = rgba[..., :3], rgba[..., 3:] / np.float32(255)
    opaque_mask = alpha[..., 0] >= alpha.max() / 2
    median_colour = np.median(colours[opaque_mask], axis=0)
    has_paper = opaque_mask.mean() > 0.5 and (np.abs(colours[opaque_mask] - median_colour) > 40).any()
    background = median_colour if has_paper else 255 * (median_colour.mean() < 128)
    return np.rint(alpha * colours + (1 - alpha) * background).astype(np.uint8)
