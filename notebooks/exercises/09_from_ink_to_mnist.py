"""The exercises of notebook 9: solutions, cases and hints."""

import numpy as np
from mnistlib.exercises import exercise, sample_arrays


def create_strokes(*x_ranges):
    """One stroke for each (left, right). Its ends are not its extremes, and it has 3 points or more."""
    return (
        [
            np.array(
                [
                    [(left + right) / 2, 50.0],
                    [right, 53.0],
                    [left, 59.0],
                    *[[(left + right) / 2, 70.0]] * (index % 2),
                ]
            )
            for index, (left, right) in enumerate(x_ranges)
        ],
    )


@exercise(
    hint="A weighted average is `(values * weights).sum() / weights.sum()`. The weights are the image.",
    cases=lambda rng: [
        (np.array([[1.0, 0.0, 0.0], [0.0, 0.0, 3.0]]),),
        (rng.random((6, 9)) ** 4,),
        (rng.integers(256, size=(20, 14), dtype=np.uint8),),
    ],
    mistakes={
        "Return the row first, then the column.": ("return row, column", "return column, row"),
        "Divide by the total ink, image.sum().": [
            (" / image.sum()", wrong) for wrong in ("", " / image.size", " / (image > 0).sum()")
        ],
        "Weight each position by its pixel's value.": [
            "return tuple(np.argwhere(image).mean(axis=0))",
            "return tuple(np.indices(image.shape).mean(axis=(1, 2)))",
            "return tuple(np.divide(image.shape, 2))",
        ],
    },
)
def find_centre_of_mass(image):
    rows, columns = np.indices(image.shape)
    row = (rows * image).sum() / image.sum()
    column = (columns * image).sum() / image.sum()
    return row, column


@exercise(
    hint="Subtract `points.min(axis=0)`. After that, the largest number in the whole array is the length "
    "of the longer side.",
    cases=lambda rng: [
        (np.array([[50.0, 5.0], [60.0, 45.0], [55.0, 25.0]]),),
        (np.array([[-8.0, 30.0], [72.0, 20.0]]),),
        sample_arrays(rng, (4, 2)),
        (np.array([[3, 9], [3, 40], [3, 12]]),),
    ],
    mistakes={
        "Scale x and y by the same factor.": ("moved.max()", "moved.max(axis=0)"),
        "x and y each have their own minimum: use min(axis=0).": ("min(axis=0)", "min()"),
        "Scale by the longer side, which may be the width or the height.": [
            ("moved.max()", wrong)
            for wrong in ("moved[:, 1].max()", "moved[:, 0].max()", "moved.max(axis=0).min()")
        ],
        "Measure the longer side after you move the points.": ("moved.max()", "points.max()"),
        "Move the points first, so that the smallest x and the smallest y are 0.": [
            (" - points.min(axis=0)", ""),
            (".min(", ".mean("),
            ("return moved", "return points"),
        ],
        "The longer side should be 20 long.": [(" * 20", ""), ("20", "28"), ("20", "19")],
    },
)
def fit_points(points):
    moved = points - points.min(axis=0)
    return moved * 20 / moved.max()


@exercise(
    hint="Start with `groups = []` and `right_edge = -np.inf`. A new group is `groups.append([stroke])`, "
    "and the last group is `groups[-1]`. After each stroke, update `right_edge` with `max`.",
    cases=lambda rng: [
        create_strokes((1, 4), (2, 6), (8, 9)),
        create_strokes((-5, 9), (1, 2), (5, 7), (9, 11), (12, 13)),
        create_strokes((0, 2), (3, 5)),
        create_strokes((1, 3), (2, 7), (6, 8), (9, 14), (13, 15)),
        create_strokes(*((left, left + 3) for left in np.cumsum(rng.integers(1, 7, 5)).tolist())),
    ],
    mistakes={
        "Keep the group's right edge, which an earlier stroke may have set.": ("max(right_edge, ", "("),
        "Update the right edge after every stroke, also one that joins a group.": [
            ("right_edge = max(right_edge, stroke[:, 0].max())", "right_edge = groups[-1][0][:, 0].max()")
        ],
        "A stroke that just touches the right edge joins the group: use >.": (" > ", " >= "),
        "Start the right edge at -np.inf, as x may be 0 or negative.": ("-np.inf", "0"),
        "A stroke's x values are stroke[:, 0].": [("[:, 0]", "[:, 1]"), ("[:, 0]", "[0]"), ("[:, 0]", "")],
        "Compare the stroke's smallest x with the largest x so far, and keep that up to date.": [
            ("right_edge = max(right_edge, stroke[:, 0].max())", "pass"),
            (".min()", ".max()"),
            (".max()", ".min()"),
            (".min()", "[0]"),
            (".max()", "[-1]"),
        ],
        "The last group is missing. Append it after the loop.": ("return groups", "return groups[:-1]"),
        "A new group is a list that holds the stroke: [stroke].": ("[stroke]", "stroke"),
    },
)
def group_strokes(strokes):
    groups = []
    right_edge = -np.inf
    for stroke in strokes:
        if stroke[:, 0].min() > right_edge:
            groups.append([stroke])
        else:
            groups[-1].append(stroke)
        right_edge = max(right_edge, stroke[:, 0].max())
    return groups
