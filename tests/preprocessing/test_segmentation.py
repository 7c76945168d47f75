"""Finding a digit in synthetic photos and scans."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

import mnistlib as ml
from mnistlib.data.synthetic.forms import load_digit_forms
from mnistlib.data.synthetic.glyphs import get_form_strokes
from mnistlib.preprocessing.normalisation import crop_to_ink

NET = ml.pretrained()


def render_digit(digit, size=(300, 240), height=0.5, pen_width=0.06, ink="black", paper="white", mode="RGB"):
    image, digit_height = Image.new(mode, size, paper), height * min(size)
    for stroke in get_form_strokes(digit, next(iter(load_digit_forms()[digit]))):
        points = stroke * digit_height / 100 + (min(size) - digit_height) / 2
        ImageDraw.Draw(image).line(
            points.ravel().tolist(), ink, max(1, round(pen_width * digit_height)), joint="curve"
        )
    return image


def encode_image(image, file_format="PNG", **options):
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file


def apply_illumination(image, gain, noise=4):
    y, x = np.mgrid[0 : 1 : image.height * 1j, 0 : 1 : image.width * 1j]
    pixels = np.asarray(image) * gain(x, y)[..., None] + np.random.default_rng(0).normal(
        0, noise, (*x.shape, 1)
    )
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def draw_rectangles(image, *boxes, fill="black"):
    for box in boxes:
        ImageDraw.Draw(image).rectangle(box, fill)
    return image


def encode_with_exif_rotation(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encode_image(image.rotate(90, expand=True), "JPEG", exif=exif)


def add_border(image):
    framed = Image.new("RGB", (image.width + 90, image.height + 70), (70, 45, 30))
    framed.paste(image, (50, 30))
    return framed


def draw_frame(image, box):
    ImageDraw.Draw(image).rectangle(box, outline="black", width=2)
    return image


def draw_grid(image):
    pixels = np.array(image)
    is_on_grid = (np.indices(pixels.shape[:2]) % 45 < 2).any(axis=0)
    pixels[is_on_grid] = np.minimum(pixels[is_on_grid], 110)
    return Image.fromarray(pixels)


def crop_tightly(image):
    """Crop to the ink. An upright 1 keeps some paper at its sides, or its image would be uniform."""
    ink = crop_to_ink(255 - np.asarray(image))
    return 255 - np.pad(ink, [(0, 0), (9, 9) if ink.mean() > 230 else (0, 0)])


SPECKS = [(x, y, x + 1, y + 1) for x, y in np.random.default_rng(0).integers(240, size=(40, 2)).tolist()]
IMAGE_FACTORIES = {
    "bmp": lambda d: encode_image(render_digit(d), "BMP"),
    "rough jpeg": lambda d: encode_image(render_digit(d), "JPEG", quality=20),
    "chalk": lambda d: encode_image(render_digit(d, ink="white", paper="darkgreen")),
    "yellow": lambda d: encode_image(render_digit(d, ink="yellow")),
    "red on green, equally bright": lambda d: encode_image(
        render_digit(d, ink=(255, 0, 0), paper=(0, 130, 0))
    ),
    "faint pencil": lambda d: encode_image(
        apply_illumination(render_digit(d, ink=(205,) * 3, pen_width=0.03), lambda x, y: x * 0 + 0.9, 2)
    ),
    "black on transparent": lambda d: encode_image(render_digit(d, paper=(0, 0, 0, 0), mode="RGBA")),
    "white on transparent": lambda d: encode_image(
        render_digit(d, ink="white", paper=(255, 255, 255, 0), mode="RGBA")
    ),
    "16-bit": lambda d: encode_image(
        Image.fromarray(np.asarray(render_digit(d, ink=60, mode="L"), np.uint16) * 257)
    ),
    "exif": lambda d: encode_with_exif_rotation(render_digit(d)),
    "hairline": lambda d: encode_image(render_digit(d, (2000, 1500), pen_width=0.001)),
    "marker": lambda d: encode_image(render_digit(d, height=0.8, pen_width=0.17)),
    "tight crop": lambda d: crop_tightly(render_digit(d, pen_width=0.1, mode="L")),
    "16 pixels": lambda d: encode_image(render_digit(d, (160, 160), 0.75, 0.1).reduce(10)),
    "small on a large page": lambda d: encode_image(
        apply_illumination(render_digit(d, (1600, 1200), 0.07), lambda x, y: 0.9 - 0.2 * x), "JPEG"
    ),
    "specks": lambda d: encode_image(draw_rectangles(render_digit(d, ink="blue", pen_width=0.03), *SPECKS)),
    "fading light": lambda d: encode_image(
        apply_illumination(render_digit(d, ink=(90,) * 3), lambda x, y: 1 - 0.45 * x - 0.25 * y)
    ),
    "vignette": lambda d: encode_image(
        apply_illumination(render_digit(d, ink="blue"), lambda x, y: 1 - (x - 0.5) ** 2 - (y - 0.5) ** 2)
    ),
    "hard shadow": lambda d: encode_image(
        apply_illumination(render_digit(d), lambda x, y: np.where(x + 0.2 * y > 0.42, 0.5, 1))
    ),
    "on a desk": lambda d: encode_image(add_border(render_digit(d))),
    "ruled paper": lambda d: encode_image(
        draw_rectangles(render_digit(d), (0, 40, 300, 41), (0, 200, 300, 201), fill="grey")
    ),
    "frame": lambda d: draw_frame(render_digit(d), (8, 8, 291, 231)),
    "close frame": lambda d: draw_frame(render_digit(d), (45, 48, 165, 192)),
    "frame on the edge": lambda d: draw_frame(render_digit(d), (0, 0, 299, 239)),
    "border line": lambda d: draw_rectangles(
        render_digit(d, ink="white", paper="black"), (298, 0, 299, 239), fill="white"
    ),
    "underline": lambda d: draw_rectangles(render_digit(d), (10, 205, 290, 208)),
    "rules with free ends": lambda d: draw_rectangles(
        render_digit(d), (15, 40, 285, 41), (15, 200, 285, 201)
    ),
    "black rule through the digit": lambda d: draw_rectangles(render_digit(d), (0, 100, 299, 102)),
    "grid": lambda d: draw_grid(render_digit(d)),
    "tilted grid": lambda d: (
        draw_grid(render_digit(d, (340, 280))).rotate(3, Image.Resampling.BILINEAR).crop((20, 20, 320, 260))
    ),
    "bold tight crop": lambda d: crop_tightly(render_digit(d, pen_width=0.2, mode="L")),
    "thin tight crop": lambda d: crop_tightly(render_digit(d, pen_width=0.03, mode="L")),
    "inverted tight crop": lambda d: 255 - crop_tightly(render_digit(d, pen_width=0.12, mode="L")),
}


@pytest.mark.parametrize("condition", IMAGE_FACTORIES)
def test_digits_are_read_confidently(condition):
    readings = [ml.read(NET, ml.from_picture(IMAGE_FACTORIES[condition](digit))) for digit in range(10)]
    assert [(reading.answer, reading.sure) for reading in readings] == [(digit, True) for digit in range(10)]


WHITE = Image.new("RGB", (300, 240), "white")


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (lambda: encode_image(WHITE), "blank"),
        (lambda: encode_image(Image.new("RGBA", (50, 50))), "blank"),
        (
            lambda: encode_image(apply_illumination(WHITE, lambda x, y: 0.9 - 0.5 * x, noise=8), "JPEG"),
            "blank",
        ),
        (
            lambda: encode_image(apply_illumination(WHITE, lambda x, y: 1 - (x - 0.5) ** 2 - (y - 0.5) ** 2)),
            "blank",
        ),
        (lambda: encode_image(draw_rectangles(WHITE.copy(), *SPECKS)), "blank"),
        (lambda: encode_image(draw_grid(WHITE)), "blank"),
        (lambda: encode_image(draw_frame(WHITE.copy(), (8, 8, 291, 231))), "blank"),
        (lambda: encode_image(draw_rectangles(WHITE.copy(), (0, 40, 300, 41), (0, 200, 300, 201))), "blank"),
        (lambda: encode_image(Image.new("1", (10_000, 9_000))), "limit of 80 megapixels"),
        (lambda: encode_image(render_digit(3), "PCX"), "not a PNG"),
        (lambda: io.BytesIO(encode_image(render_digit(3)).getvalue()[:300]), "truncated"),
    ],
)
def test_invalid_images_are_rejected(tmp_path, file, message):
    (tmp_path / "photo.png").write_bytes(file().getvalue())
    with pytest.raises(ValueError, match=f"photo.png: .*{message}"):
        ml.from_picture(tmp_path / "photo.png")


def test_a_tight_crop_with_more_ink_than_paper_keeps_its_polarity():
    image = Image.new("L", (150, 260), 255)
    for top in (0, 110):
        ImageDraw.Draw(image).ellipse((0, top, 149, top + 149), outline=0, width=35)
    assert np.asarray(image).mean() < 128
    assert ml.read(NET, ml.from_picture(image))[:2] == (8, True)


def test_a_tight_crop_keeps_a_stroke_along_its_edge():
    image = Image.new("L", (200, 260), 255)
    ImageDraw.Draw(image).line([(0, 12), (188, 12), (70, 259)], 0, 25, joint="curve")
    assert ml.read(NET, ml.from_picture(image))[:2] == (7, True)


@pytest.mark.parametrize("digit_height", [0.6, 0.8, 0.92])
def test_a_border_line_that_touches_the_digit_is_removed(digit_height):
    digit = render_digit(9, (600, 600), digit_height * 320 / 600, 0.09, ink=255, paper=0, mode="L")
    ink, pixels = crop_to_ink(np.asarray(digit)), np.zeros((350, 390), np.uint8)
    pixels[: len(ink), 30 : 30 + ink.shape[1]] = ink
    pixels[:2] = 255
    assert ml.read(NET, ml.from_picture(pixels))[:2] == (9, True)


def test_a_digit_of_straight_strokes_is_not_taken_for_a_grid():
    image = draw_rectangles(Image.new("L", (56, 56), 255), (2, 0, 4, 30), (2, 28, 55, 30), (38, 12, 40, 55))
    assert NET.predict(ml.from_picture(image)) == [4]
