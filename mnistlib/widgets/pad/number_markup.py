"""The HTML for a number: a box on each digit, the text, and the selected digit's bars. No widgets."""

from .. import markup
from .inference import Prediction, Segment
from .state import BOX_PADDING, PadState

CAPTION_HEIGHT = 15  # CSS pixels, kept free above a box


def render_number(state: PadState, prediction: Prediction) -> tuple[str, str, str]:
    """Return the HTML of the boxes, of the number, and of the selected digit's bars."""
    selected = state.get_selected_segment(prediction)
    boxes, digits, styles = [], [], []
    for index, segment in enumerate(prediction.segments):
        label, confidence, style = describe_digit(state, prediction, segment)
        styles.append(style)
        is_selected = segment is selected
        css_classes = f"{style} ml-selected" if is_selected else style
        attributes = f'class="{css_classes}" data-action="select" data-id="{index}"'
        boxes.append(
            f'<button {attributes} tabindex="-1" style="{_get_box_style(state, prediction, segment)}">'
            f"<span><b>{label}</b> {confidence}</span></button>"
        )
        digits.append(
            f'<button {attributes} data-focus-key="digit-{index}" '
            f'aria-pressed="{str(is_selected).lower()}" '
            f'aria-label="Digit {index + 1}: {label}, {confidence}">{label}</button>'
        )
    note = "" if digits else "Write a number of up to ten digits"
    if "ml-doubtful" in styles or (digits and not prediction.is_confident and "ml-corrected" not in styles):
        note = "not sure"
    source_style = "ml-photo" if prediction.sketch.upload else "ml-strokes"
    boxes_html = f'<div class="{source_style}" aria-hidden="true">{"".join(boxes)}</div>'
    answer_html = (
        f'<div class="ml-headline" data-points="{prediction.sketch.point_count}">'
        f'<span class="ml-answer">{"".join(digits)}</span>{markup.render_note(note)}</div>'
    )
    bars_html = markup.render_bars(selected.reading if selected else None, state.model.class_names)
    return boxes_html, answer_html, bars_html


def describe_digit(state: PadState, prediction: Prediction, segment: Segment) -> tuple[int, str, str]:
    """Return the label to display, its confidence as text, and its CSS class."""
    saved_label, reading = state.get_saved_label(prediction.sketch, segment), segment.reading
    if saved_label is not None:
        return saved_label, "taught", "ml-corrected"
    assert reading is not None  # this pad always has a network
    confidence = f"{reading.probabilities[reading.answer]:.0%}"
    return reading.answer, confidence, "ml-confident" if reading.sure else "ml-doubtful"


def _get_box_style(state: PadState, prediction: Prediction, segment: Segment) -> str:
    """Return the CSS that positions a segment's box, in percentages of the canvas."""
    canvas_width, canvas_height = width, height = state.canvas_size
    padding = BOX_PADDING
    if prediction.sketch.upload:  # it is displayed centred, and scaled to fit
        height, width = prediction.sketch.upload.pixels.shape[:2]
        padding //= 3
    scale = min(canvas_width / width, canvas_height / height)
    x_offset, y_offset = (canvas_width - scale * width) / 2, (canvas_height - scale * height) / 2
    left, top, right, bottom = (scale * coordinate for coordinate in segment.box)
    insets = (
        (y_offset + top - padding) / canvas_height,
        1 - (x_offset + right + padding) / canvas_width,
        1 - (y_offset + bottom + padding) / canvas_height,
        (x_offset + left - padding) / canvas_width,
    )
    minima = CAPTION_HEIGHT, 0, 0, 0
    return "inset:" + " ".join(
        f"max({inset:.2%},{minimum}px)" for inset, minimum in zip(insets, minima, strict=True)
    )
