"""Images, probability bars and SVG elements as HTML. The exported site imports this with NumPy alone."""

import base64
import io
import math
from collections.abc import Sequence
from html import escape

import numpy as np

from ..data.class_names import get_class_names
from ..handwriting.prediction import Reading, read
from ..model.network import Network
from ..nn.activations import Activation
from ..palette import PALETTE
from ..runtime.chunked_forward import run_inference
from ..runtime.parallel import limit_blas_threads

MAX_BAR_COUNT = 10


def render_image(pixels: np.ndarray, caption: str, zoom: float = 4, show_caption: bool = True) -> str:
    """Render uint8 `pixels`, (height, width) or (height, width, 3), magnified by `zoom`."""
    from PIL import Image  # the other functions also run where Pillow is unavailable

    png = io.BytesIO()
    Image.fromarray(pixels).save(png, "PNG", compress_level=1)
    height, width = (round(side * zoom) for side in pixels.shape[:2])
    data_url = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    image_tag = f'<img src="{data_url}" alt="{escape(caption)}" style="width:{width}px;height:{height}px">'
    caption_width = max(width, 110 if len(caption) > 10 else 60)
    caption_tag = (
        f'<figcaption style="width:{caption_width}px">{escape(caption)}</figcaption>' if show_caption else ""
    )
    return f"<figure>{image_tag}{caption_tag}</figure>"


def render_row(*fragments: str) -> str:
    """Render HTML `fragments` in a flex row."""
    return f'<div class="ml-row">{"".join(fragments)}</div>'


def render_note(text: str) -> str:
    """Render `text` as escaped secondary text."""
    return f'<div class="ml-note">{escape(text)}</div>'


def render_error(error: Exception) -> str:
    """Render `error` as an alert. A ValueError is written for the user, so its type is omitted."""
    text = str(error) if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
    return f'<div class="ml-error" role="alert">{escape(text)}</div>'


def render_legend_entry(name: str, colour: str) -> str:
    """Render a square of `colour`, followed by `name`."""
    return f'<div><span style="color:{colour}">&#9632;</span> {escape(name)}</div>'


def render_svg(elements: Sequence[str], size: tuple[float, float], description: str) -> str:
    """Render an SVG element of `size` pixels that shrinks to fit. `description` is for screen readers."""
    return (
        f'<svg viewBox="0 0 {size[0]} {size[1]}" style="width:{size[0]}px" '
        f'role="img" aria-label="{escape(description)}">{"".join(elements)}</svg>'
    )


def render_text(x: float, y: float, text: str) -> str:
    """Render an SVG text element that is centred on `x`, with its baseline at `y`."""
    return f'<text x="{x:.1f}" y="{y:.1f}">{escape(text)}</text>'


def blend_colours(values: np.ndarray, positive: str, negative: str, background: int) -> np.ndarray:
    """Map `values` from -1 to 1 to RGB: two colours of the palette, with zero at grey level `background`."""
    colours = np.array([list(bytes.fromhex(PALETTE[name][1:])) for name in (negative, positive)])
    if background == 0:
        colours = 255 * colours // colours.max(axis=1, keepdims=True)  # full brightness, for contrast
    differences = colours[(values > 0).astype(int)] - background
    return (background + np.abs(values)[..., None] * differences).astype(np.uint8)


def apply_diverging_colormap(values: np.ndarray, limit: float | None = None) -> np.ndarray:
    """Map `values` to RGB: positive is blue, negative is orange, zero is black. Saturates at `limit`."""
    scaled = (values / (limit or np.abs(values).max() or 1)).clip(-1, 1)
    return blend_colours(np.sign(scaled) * np.abs(scaled) ** 0.7, "light blue", "orange", 0)


def tile_images(tiles: np.ndarray, column_count: int) -> np.ndarray:
    """Arrange `tiles`, (n, height, width) or (n, height, width, 3), in a grid with grey separators."""
    count, height, width, *channels = tiles.shape
    row_count = math.ceil(count / column_count)
    grid = np.full((row_count * column_count, height + 1, width + 1, *channels), 70, np.uint8)
    grid[:count, :height, :width] = tiles
    grid = grid.reshape(row_count, column_count, height + 1, width + 1, *channels).swapaxes(1, 2)
    return grid.reshape(row_count * (height + 1), column_count * (width + 1), *channels)[:-1, :-1]


def get_column_count(count: int) -> int:
    """Return the smallest power of two that is at least the square root of `count`."""
    return 2 ** math.ceil(math.log2(count) / 2)


def render_prediction(net: Network, image: np.ndarray, class_names: Sequence[str] | None = None) -> str:
    """Render the prediction of `net` for `image`. The input check is off, since explorers are experiments."""
    names = get_class_names(class_names or net.class_names, net.classes)
    return render_probabilities(read(net, image, check_input=False), names)


def render_probabilities(reading: Reading | None, class_names: Sequence[str], hint: str = "") -> str:
    """Render the predicted class above its bars, or `hint` above empty bars if `reading` is None."""
    if reading is None:
        headline = f'<span class="ml-answer"></span>{render_note(hint)}'
    elif reading.sure:
        style = "ml-answer ml-long" if max(map(len, class_names)) > 6 else "ml-answer"
        headline = f'<span class="{style}">{escape(class_names[reading.answer])}</span>'
    else:
        note = render_note(f"perhaps {class_names[reading.answer]}")
        headline = f'<span class="ml-answer ml-unsure">not sure</span>{note}'
    bars = render_bars(reading, class_names)
    return f'<div class="ml-reading"><div class="ml-headline">{headline}</div>{bars}</div>'


def render_bars(reading: Reading | None, class_names: Sequence[str]) -> str:
    """Render one probability bar per class; beyond MAX_BAR_COUNT classes, for the most probable only."""
    probabilities = reading.probabilities if reading else np.zeros(len(class_names))
    indices = np.arange(len(class_names))
    if len(class_names) > MAX_BAR_COUNT:
        indices = np.argsort(-probabilities, kind="stable")[:MAX_BAR_COUNT]
    bars = []
    for index in indices.tolist():
        percentage = f"{probabilities[index]:.0%}" if reading else ""
        is_answer = reading is not None and index == reading.answer
        bars.append(render_bar(class_names[index], probabilities[index], [percentage], is_answer))
    name_width = 0.65 * min(max(map(len, class_names)), 12) + 0.5
    return f'<div style="--ml-name-width:{name_width:.1f}em">{"".join(bars)}</div>'


def render_bar(name: str, fraction: float, columns: Sequence[str], is_bold: bool, baseline: float = 0) -> str:
    """Render a bar of length `fraction` between `name` and `columns`. The gap to `baseline` is orange."""
    fill = f'<div class="ml-fill" style="width:{fraction:.1%}"></div>'
    track = f'<div class="ml-track" style="--ml-baseline:{baseline:.1%}">{fill}</div>'
    cells = "".join(f"<span>{text}</span>" for text in columns)
    return f'<div class="ml-bar{" ml-top" * is_bold}"><span>{escape(name)}</span>{track}{cells}</div>'


@limit_blas_threads()
def render_activations(net: Network, image: np.ndarray, width: int = 156) -> str:
    """Render the output of each activation layer, and the logits, for one image. `width` is per layer."""
    x = net.to_inputs(net.to_image_batch(image))
    figures: list[str] = []
    for layer in net.layers:
        x = run_inference(layer, x)
        is_output = layer is net.layers[-1]
        if is_output or isinstance(layer, Activation):
            if x.ndim == 4:
                feature_maps = apply_diverging_colormap(x[0].transpose(2, 0, 1))
                pixels = tile_images(feature_maps, get_column_count(len(feature_maps)))
                caption = f"{len(feature_maps)} feature maps of {x.shape[1]}x{x.shape[2]}"
            else:
                count = x.size
                column_count = count if is_output else get_column_count(count)
                grid = np.pad(x.ravel(), (0, -count % column_count)).reshape(-1, column_count)
                pixels = apply_diverging_colormap(grid)
                caption = f"{count} {'logits' if is_output else 'neurons'}"
            zoom = width / max(len(pixels[0]), 1.5 * len(pixels))
            figures.append(render_image(pixels, f"{len(figures) + 1}: {caption}", zoom))
    return render_row(*figures)
