"""Removing rules, frames and grids, while keeping the straight strokes of the writing.

A line is a rule if it is too long for the height of the writing, or if it has no free end: each end
is on the image's edge or on another rule. A stroke ends on the edge only in a tightly cropped image.
"""

import numpy as np
from scipy import ndimage

from .boxes import compute_gaps, merge_boxes
from .components import Components, find_components, select_writing
from .lines import HORIZONTAL, VERTICAL, Lines, find_lines, open_with_lines, select_anchored
from .morphology import dilate_3x3, measure_max_width

# Fractions of the peak contrast.
LINE_THRESHOLD = 0.15
WRITING_THRESHOLD = 0.35

MIN_LINE_LENGTHS = (0.72, 0.55)  # vertical and horizontal, as fractions of the height of all ink
MIN_ELONGATION = 10  # length over thickness; a shorter line fits inside the curve of a bold 0
MAX_STROKE_LENGTHS = (1.25, 1.5)  # vertical and horizontal, in writing heights
MAX_CONTINUATION_LENGTH = 2.3  # of a horizontal stroke that starts in the writing, such as the base of a 2
TIGHT_CROP_HEIGHT = 0.85  # the writing's fraction of the image height
MARGIN_WIDTH = 0.12  # as a fraction of the image's shorter side: where a cropped table cell has its border
MAX_HAIRLINE_WIDTH = 0.15  # as a fraction of the ink's greatest width
MIN_INK_RATIO = 1.5  # of a stroke's contrast to a rule's
MAX_FRACTION_ON_RULES = 0.85  # a component with more of its area on rules or in the margin is a remnant


def remove_rules(contrast: np.ndarray, noise_floor: float) -> np.ndarray:
    """Return `contrast` without its rules. A stroke that crosses a rule stays connected."""
    threshold = max(noise_floor / 2, LINE_THRESHOLD * contrast.max())
    components = find_components(contrast, threshold)
    if len(components.boxes) == 0:
        return contrast
    height, width = np.ptp(merge_boxes(components.boxes[select_writing(components)]), axis=0)
    extents = max(height, width / 8), min(height, 1.5 * width)
    lines = find_lines(contrast, threshold, np.multiply(MIN_LINE_LENGTHS, extents))
    margin = int(MARGIN_WIDTH * min(contrast.shape)) + 1
    margin_mask = np.ones(contrast.shape, bool)
    margin_mask[margin:-margin, margin:-margin] = False
    smoothed = ndimage.uniform_filter(contrast, 3)  # evens out the aliasing along a thin, tilted rule

    def find_darker_ink(rules: np.ndarray) -> np.ndarray:
        level = np.maximum(dilate_3x3(rules.max(axis=0)), threshold)
        return dilate_3x3((smoothed > MIN_INK_RATIO * level) & ~margin_mask)

    def locate_writing(is_ignored: np.ndarray) -> np.ndarray:
        ignored = lines.render(is_ignored)
        ignored_mask = dilate_3x3(ignored.max(axis=0) > threshold) & ~find_darker_ink(ignored)
        return _locate_writing(contrast * ~ignored_mask, margin_mask, noise_floor)

    # 1. Find the lines with no free end, and the writing that remains without them.
    is_frame, is_anchored = _select_frames_and_anchored(lines, components)
    is_in_margin = margin_mask[tuple(lines.boxes.mean(axis=1).astype(int).T)]
    if contrast.shape[1] > 1.3 * len(contrast):  # a table cell, whose border may fade before its corners
        is_anchored |= is_in_margin
    boxes = locate_writing(is_anchored)
    is_hairline = _select_hairlines(lines, is_anchored, components)
    is_frame |= is_hairline  # both are rules even in a tight crop
    if not is_hairline.any() and _is_single_cropped_digit(components, boxes, is_in_margin[is_anchored]):
        return contrast
    is_stroke = _select_spanning_strokes(boxes, lines, is_anchored & ~is_frame, contrast.shape)
    boxes = np.concatenate([boxes, lines.boxes[is_stroke]])
    if len(boxes) == 0:
        return np.zeros_like(contrast) if is_anchored.any() else contrast

    # 2. The writing's height decides which lines are rules.
    writing_height = np.ptp(boxes[:, :, 0])
    is_too_long = lines.lengths > np.take(MAX_STROKE_LENGTHS, lines.axes) * writing_height
    if not (is_anchored.any() or is_too_long.any() or components.labels[margin_mask].any()):
        return contrast  # plain paper
    is_tight_crop = writing_height >= TIGHT_CROP_HEIGHT * len(contrast)
    is_rule = is_frame if is_tight_crop else is_anchored & ~(is_stroke & (lines.axes == VERTICAL))
    is_stroke_continuation = (
        (lines.axes == HORIZONTAL) & (lines.lengths <= MAX_CONTINUATION_LENGTH * writing_height) & ~is_rule
    )
    if is_stroke_continuation.any() and not is_tight_crop:
        is_stroke_continuation &= _select_continuations(
            lines, locate_writing(is_anchored | is_stroke_continuation), tolerance=0.15
        )
    rules, continuations = lines.render(is_rule), lines.render(is_stroke_continuation)
    for axis in (VERTICAL, HORIZONTAL):
        too_long = open_with_lines(contrast, MAX_STROKE_LENGTHS[axis] * writing_height, axis, threshold)
        rules[axis] = np.maximum(rules[axis], too_long * (continuations[axis] <= 0)).clip(0)

    # 3. Subtract them. Ink that is much darker than the rule under it is a stroke, and stays whole.
    rules *= ~find_darker_ink(rules)
    residual = contrast
    for axis in (VERTICAL, HORIZONTAL):
        residual = _subtract_rules(residual, rules[axis], threshold, axis)
    rule_mask = dilate_3x3(rules.max(axis=0) > threshold)
    return _remove_remnants(residual, rule_mask if is_tight_crop else rule_mask | margin_mask, noise_floor)


def _select_frames_and_anchored(lines: Lines, components: Components) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the lines that end on each other, and of those that may also end on the edge."""
    shape = components.labels.shape
    is_thin = lines.lengths >= MIN_ELONGATION * lines.thicknesses
    # Where there is writing clear of the edge, a thick line on the edge is the background around the paper.
    is_clear = ~_touches_edge(components.boxes, shape).any(axis=1) & (components.sizes > max(shape) / 8)
    is_background_border = _touches_edge(lines.boxes, shape).any(axis=1) & is_clear.any()
    return select_anchored(lines, is_thin), select_anchored(lines, is_thin | is_background_border, shape)


def _select_hairlines(lines: Lines, is_eligible: np.ndarray, components: Components) -> np.ndarray:
    """Return a mask of the eligible lines that are much too thin to be drawn by the same pen."""
    if not is_eligible.any():
        return np.zeros_like(is_eligible)
    return is_eligible & (lines.thicknesses < MAX_HAIRLINE_WIDTH * measure_max_width(components.labels > 0))


def _touches_edge(boxes: np.ndarray, image_shape: tuple[int, ...]) -> np.ndarray:
    """Return (n, 2): whether each box reaches the top or bottom edge, and the left or right edge."""
    return (boxes[:, 0] <= 1) | (boxes[:, 1] + 1 >= image_shape)


def _is_single_cropped_digit(
    components: Components, writing_boxes: np.ndarray, is_in_margin: np.ndarray
) -> bool:
    """Return whether one component fills the image's height, and its few anchored lines are its own strokes.

    is_in_margin has one entry for each anchored line.
    """
    height, width = components.labels.shape
    index = components.masses.argmax()
    fills_image = np.ptp(components.boxes[index, :, 0]) >= TIGHT_CROP_HEIGHT * height
    is_alone = components.masses[index] > 0.9 * components.masses.sum()
    heights, widths = np.ptp(writing_boxes, axis=1).T
    # Otherwise it could be a digit on squared paper: much other ink, clear of the edge, among inner lines.
    is_crossed = (
        not is_in_margin.all()
        and heights[widths > 2].sum() > height / 3  # narrower boxes are the blurred sides of a line
        and not _touches_edge(writing_boxes, (height, width))[:, VERTICAL].any()
    )
    return fills_image and is_alone and width <= 1.6 * height and len(is_in_margin) <= 3 and not is_crossed


def _locate_writing(contrast: np.ndarray, margin_mask: np.ndarray, noise_floor: float) -> np.ndarray:
    """Return the boxes (n, 2, 2) of the writing's components, ignoring flat ones and those in the margin."""
    peak = contrast[~margin_mask].max(initial=0)
    components = find_components(contrast, max(noise_floor, WRITING_THRESHOLD * peak))
    heights, widths = np.ptp(components.boxes, axis=1).T
    is_eligible = (heights >= np.maximum(3, widths / 10)) & (
        components.compute_overlap(margin_mask) < MAX_FRACTION_ON_RULES
    )
    return components.boxes[select_writing(components, is_eligible)]


def _select_spanning_strokes(
    boxes: np.ndarray, lines: Lines, is_spanning: np.ndarray, image_shape: tuple[int, ...]
) -> np.ndarray:
    """Return a mask of the lines that are strokes although they span the image, as in a tight crop."""
    is_stroke = is_spanning & _select_continuations(lines, boxes, tolerance=0.05)
    is_vertical = is_spanning & (lines.axes == VERTICAL)
    height, width = image_shape
    columns = np.concatenate([boxes, lines.boxes[is_stroke]])[:, :, 1]
    fills_width = len(boxes) == 0 or (width <= 1.1 * height and np.ptp(columns) > 0.6 * width)
    if is_vertical.sum() == 1 and fills_width:
        is_stroke |= is_vertical  # a 1, or the stem of a 4 or 7
    return is_stroke


def _select_continuations(lines: Lines, boxes: np.ndarray, tolerance: float) -> np.ndarray:
    """Return a mask of the lines that touch `boxes` and extend beyond them at one end at most.

    At the other end, a line may still overshoot by the fraction `tolerance` of its length.
    """
    if len(boxes) == 0:
        return np.zeros(len(lines.axes), bool)
    is_touching = compute_gaps(lines.boxes[:, None], boxes).min(axis=1) <= 3
    overshoots = ((lines.boxes - merge_boxes(boxes)) * [[-1], [1]])[np.arange(len(lines.axes)), :, lines.axes]
    return is_touching & (overshoots.min(axis=1) <= tolerance * lines.lengths)


def _subtract_rules(contrast: np.ndarray, rules: np.ndarray, threshold: float, axis: int) -> np.ndarray:
    """Subtract `rules`, which run along `axis`, and fill the gaps that they leave in crossing strokes."""
    residual = (contrast - rules).clip(0)
    rule_mask = rules > threshold
    if not rule_mask.any():
        return residual
    edge_count = (np.diff(rule_mask, axis=1 - axis, prepend=False) & rule_mask).sum()
    gap_size = (rule_mask.sum() // edge_count + 4) | 1  # a little more than the mean thickness
    # The dilation is square and the erosion runs across the rule only, which also joins a slanted stroke.
    bridged = ndimage.minimum_filter1d(ndimage.maximum_filter(residual, gap_size), gap_size, axis=1 - axis)
    return np.where(rule_mask, np.minimum(contrast, bridged), residual)


def _remove_remnants(contrast: np.ndarray, rule_mask: np.ndarray, noise_floor: float) -> np.ndarray:
    """Clear `rule_mask`, except where writing enters it. A rule of uneven darkness leaves remnants."""
    peak = contrast[~rule_mask].max(initial=0)
    components = find_components(contrast, max(noise_floor / 2, WRITING_THRESHOLD * peak))
    writing_mask = components.create_mask(components.compute_overlap(rule_mask) < MAX_FRACTION_ON_RULES)
    return contrast * (~rule_mask | dilate_3x3(writing_mask))
