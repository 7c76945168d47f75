"""The drawing in progress. It is immutable, so an undo entry or another thread can hold a reference."""

import io
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ...preprocessing.image_file import from_picture, read_image_file

CANVAS_SIZE = 560  # the canvas is displayed at half its resolution, for high-density screens

Point = tuple[float, float]
Stroke = tuple[Point, ...]


@dataclass(frozen=True, eq=False)
class Upload:
    """A decoded image file."""

    pixels: np.ndarray  # uint8 (height, width, 3)
    image: np.ndarray | None  # normalised (28, 28); None on a pad that reads whole numbers


def decode_upload(name: str, content: bytes, reads_numbers: bool) -> Upload:
    """Decode the image file `content`. A ValueError starts with `name`."""
    file = io.BytesIO(content)
    file.name = name
    pixels = read_image_file(file)
    file.seek(0)
    return Upload(pixels, None if reads_numbers else from_picture(file))


@dataclass(frozen=True, eq=False)
class Sketch:
    """Strokes or an upload, and how far labelling has progressed."""

    strokes: tuple[Stroke, ...] = ()
    upload: Upload | None = None
    is_pen_down: bool = False
    is_finished: bool = False  # the next stroke starts a new sketch
    awaits_confirmation: bool = False  # the next Enter stores it with the predicted label
    saved_ids: Mapping[Hashable, int] = field(default_factory=dict)  # Segment.key -> Drawing.id

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to classify."""
        return not self.strokes and self.upload is None

    @property
    def point_count(self) -> int:
        """The number of points in all strokes."""
        return sum(map(len, self.strokes))

    def has_ink_of(self, other: "Sketch") -> bool:
        """Return whether both sketches have the same strokes and the same upload."""
        return self.strokes == other.strokes and self.upload is other.upload
