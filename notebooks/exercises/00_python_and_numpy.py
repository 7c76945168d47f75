"""The drills of notebook 0: solutions, cases and hints."""

import numpy as np
from mnistlib.exercises import exercise, sample_arrays


@exercise(
    hint="Write both results after one `return`, with a comma between them.",
    cases=lambda rng: [([4, 9, 2],), ([-7, -3, -5, -4],), ([6],), (rng.integers(10, 99, 7).tolist(),)],
    mistakes={
        "Return the smallest first, and then the largest.": ("return max(values), min(values)"),
        "Return both results, with a comma between them. A function stops at its first return.": [
            "return min(values)",
            "return max(values)",
        ],
        "The list is in no particular order, so its ends need not be its extremes.": (
            "return values[0], values[-1]"
        ),
    },
)
def find_extremes(values):
    return min(values), max(values)


@exercise(
    hint='Start from the line "only some items" above. Change the result, and the condition.',
    cases=lambda rng: [([3, -1, 0, 4],), ([-2],), ([0.5, 5, -0.5, 2],), (rng.integers(-9, 10, 12).tolist(),)],
    mistakes={
        "Keep only some values: end the comprehension with `if value > 0`.": [
            (" if value > 0", ""),
            "return [value**2 if value > 0 else 0 for value in values]",
        ],
        "0 is not greater than 0, so leave it out.": ("> 0", ">= 0"),
        "The square is `value ** 2`, with two stars.": [
            ("value**2", "value * 2"),
            ("value**2", "value"),
            ("value**2", "value ^ 2"),
        ],
        "Keep the values that are greater than 0, not those that are less.": ("> 0", "< 0"),
    },
)
def square_positives(values):
    return [value**2 for value in values if value > 0]


@exercise(
    hint="Start with `total = 0`. Loop with `for count, price in zip(counts, prices)`, and add to the "
    "total. Return it after the loop has ended.",
    cases=lambda rng: [([3, 1], [2, 5]), ([4], [2.5]), tuple(rng.integers(2, 20, (2, 5)).tolist())],
    mistakes={
        "That is only the last item. Add to the total with +=.": ("+=", "="),
        "That is only the first item. Unindent `return`, so that it runs after the loop.": (
            "    return total",
            "        return total",
        ),
        "To loop over both lists together, write zip(counts, prices).": (
            "zip(counts, prices, strict=True)",
            "(counts, prices)",
        ),
        "Multiply each count by its price.": ("count * price", "count + price"),
        "Pair each count with its own price: use one loop over zip(counts, prices).": (
            "return sum(counts) * sum(prices)"
        ),
        "Those are the costs of the items. Now add them up.": (
            "return [count * price for count, price in zip(counts, prices)]"
        ),
    },
)
def compute_bill(counts, prices):
    total = 0
    for count, price in zip(counts, prices, strict=True):
        total += count * price
    return total


@exercise(
    hint="Write it just as you would for a single number.",
    cases=lambda rng: [(np.array([0.0, 100.0]),), sample_arrays(rng, (2, 3))],
    mistakes={
        "Multiply first, and then add 32.": ("return (celsius + 32) * 1.8"),
        "Add 32 after multiplying.": (" + 32", ""),
        "That converts from Fahrenheit to Celsius. Go the other way.": ("return (celsius - 32) / 1.8"),
    },
)
def convert_to_fahrenheit(celsius):
    return celsius * 1.8 + 32


@exercise(
    hint="You know that there are 7 columns. Let -1 stand for the number of rows.",
    cases=lambda rng: [(np.arange(14),), (np.arange(7),), sample_arrays(rng, 21)],
    mistakes={
        "A shape is (rows, columns), and each row needs 7 columns.": ("-1, 7", "7, -1"),
        "The number of weeks varies. Write -1 for it, and NumPy works it out.": ("-1, 7", "2, 7"),
        "reshape returns a new array, and leaves `days` as it is. Return its result.": ("return days"),
        "Each row must hold 7 consecutive days, so reshape with no transpose.": (
            "return days.reshape(7, -1).T"
        ),
    },
)
def split_into_weeks(days):
    return days.reshape(-1, 7)


@exercise(
    hint="On each axis, start at 1, and stop before the last index, which is -1. Put both slices in "
    "one pair of brackets, with a comma between them.",
    cases=lambda rng: [(np.arange(12).reshape(3, 4),), sample_arrays(rng, (6, 5))],
    mistakes={
        "Slice both axes in one pair of brackets, with a comma: matrix[rows, columns].": [
            ("1:-1, 1:-1", "1:-1"),
            ("1:-1, 1:-1", "1:-1][1:-1"),
            ("1:-1, 1:-1", ":, 1:-1"),
        ],
        "Remove the last row and column too: stop at -1.": ("1:-1, 1:-1", "1:, 1:"),
        "Indices count from 0, so start at 1 to remove the first row and column.": [
            ("1:-1, 1:-1", ":-1, :-1"),
            ("1:-1, 1:-1", "2:-1, 2:-1"),
        ],
        "A slice stops before its end, so -1 already leaves out the last index.": (
            "1:-1, 1:-1",
            "1:-2, 1:-2",
        ),
        "A slice has a colon, as in 1:-1. Two plain indices select one element.": ("1:-1, 1:-1", "1, -1"),
        "The size of the matrix varies. Count from the end, with -1.": ("1:-1, 1:-1", "1:2, 1:3"),
    },
)
def crop_border(matrix):
    return matrix[1:-1, 1:-1]


@exercise(
    hint="Three lines: make a copy; assign 0 to all its rows, in column 0; return the copy.",
    cases=lambda rng: [(np.array([[1, 2, 3], [4, 5, 6]]),), sample_arrays(rng, (4, 2))],
    mistakes={
        "That is the first row. A column is [:, 0]: every row, at index 0.": ("[:, 0]", "[0]"),
        "Indices count from 0, so the first column is [:, 0].": ("[:, 0]", "[:, 1]"),
        "That is one element. Write : for the rows, to select them all.": ("[:, 0]", "[0, 0]"),
        "A method needs its brackets to be called: matrix.copy().": (".copy()", ".copy"),
        "Return the copy that you changed.": ("return result", "return matrix"),
        "Keep the first column, and set it to 0.": ("return matrix[:, 1:]"),
    },
)
def clear_first_column(matrix):
    result = matrix.copy()
    result[:, 0] = 0
    return result


@exercise(
    hint="`teams == team` is a mask. Use it as an index into `scores`, and call `.mean()` on the result.",
    cases=lambda rng: [
        (np.array([4, 9, 6]), np.array([1, 2, 1]), 1),
        (np.array([4, 9, 6, 2]), np.array([0, 2, 2, 2]), 2),
        (*sample_arrays(rng, 12), rng.permutation(12) % 4, 1),
    ],
    mistakes={
        "That is the mean of all the players. Select the team's scores first, with a mask.": (
            "return scores.mean()"
        ),
        "That is the fraction of players in the team. Use the mask as an index into scores.": (
            "return (teams == team).mean()"
        ),
        "Multiplying by the mask leaves zeros, which lower the mean. Index with the mask.": (
            "return (scores * (teams == team)).mean()"
        ),
        "Those are the team's scores. Now take their mean.": (".mean()", ""),
        "`team` is a team's number, not an index. Compare it with `teams` to get a mask.": (
            "return scores[team]"
        ),
    },
)
def compute_team_mean(scores, teams, team):
    return scores[teams == team].mean()


@exercise(
    hint="The row indices are 0, 1, 2 and so on, which is `np.arange(len(matrix))`. A `:` in their "
    "place would give you whole columns.",
    cases=lambda rng: [
        (np.arange(12).reshape(3, 4), np.array([3, 0, 1])),
        (*sample_arrays(rng, (5, 3)), rng.integers(3, size=5)),
    ],
    mistakes={
        "`:` selects whole columns. Use an array of row indices, np.arange(len(matrix)).": (
            "np.arange(len(matrix))",
            ":",
        ),
        "The row indices come first, and then the column indices.": (
            "return matrix[columns, np.arange(len(matrix))]"
        ),
        "One array of indices selects rows. Give two arrays in one pair of brackets.": (
            "return matrix[columns]"
        ),
        "The number of rows varies: it is len(matrix).": ("len(matrix)", "3"),
        "Those all come from row 0. Each element needs its own row index.": ("np.arange(len(matrix))", "0"),
    },
)
def select_from_rows(matrix, columns):
    return matrix[np.arange(len(matrix)), columns]


@exercise(
    hint="You want an index, not a mark. And which axis has to disappear from `(students, tests)`?",
    cases=lambda rng: [(np.array([[4, 9, 5], [8, 1, 2]]),), (rng.permutation(20).reshape(5, 4),)],
    mistakes={
        "Those are the marks. argmax gives their indices.": ("argmax", "max"),
        "That is each test's best student. The tests' axis, 1, is the one that must disappear.": (
            "axis=1",
            "axis=0",
        ),
        "Without an axis, argmax searches the whole matrix. Pass axis=1.": ("axis=1", ""),
        "Those are the worst tests. Use argmax.": ("argmax", "argmin"),
    },
)
def find_best_tests(marks):
    return marks.argmax(axis=1)


@exercise(
    hint="The totals must have the shape `(rows, 1)`. Sum along axis 1, keep that axis, and divide.",
    cases=lambda rng: [
        (np.array([[1.0, 3.0], [6.0, 4.0]]),),
        (np.array([[1, 1, 2], [5, 2, 3]]),),
        (rng.integers(1, 20, (4, 3)) / 2,),
    ],
    mistakes={
        "The totals line up with the columns. Pass keepdims=True, so that they line up with the rows.": (
            ", keepdims=True",
            "",
        ),
        "Those are the columns' totals. A row's total is the sum along axis 1.": ("axis=1", "axis=0"),
        "That divides by the total of the whole matrix. Each row needs its own: sum along axis 1.": (
            "return matrix / matrix.sum()"
        ),
        "Those are the totals. Now divide the matrix by them.": ("matrix / ", ""),
    },
)
def normalise_rows(matrix):
    return matrix / matrix.sum(axis=1, keepdims=True)


@exercise(
    hint="The right-hand side of `@` must have the shape `(fruits, shops)`. Which operation turns rows"
    " into columns?",
    cases=lambda rng: [
        (np.array([[3, 1, 0], [0, 2, 4]]), np.array([[2, 5, 3], [1, 6, 3]])),
        tuple(rng.integers(1, 9, shape) for shape in [(4, 3), (2, 3)]),
    ],
    mistakes={
        "The inner sizes must both be the number of fruits. Transpose price_lists, with .T.": [
            (".T", ""),
            "return counts.T @ price_lists",
        ],
        "`*` multiplies element by element. The matrix product is `@`.": [
            "return counts * price_lists",
            ("@", "*"),
        ],
        "That has a row for each shop. Put counts on the left, for a row for each customer.": (
            "return price_lists @ counts.T"
        ),
        "reshape keeps the reading order, so it mixes up the shops. Transpose with .T.": (
            ".T",
            ".reshape(-1, len(price_lists))",
        ),
    },
)
def compute_all_bills(counts, price_lists):
    return counts @ price_lists.T


@exercise(
    hint="Never compute the product. Take the logarithm of every element first. What does the product "
    "turn into?",
    cases=lambda rng: [(np.array([2.0, 5.0]),), (np.full(400, 0.1),), (rng.uniform(0.01, 0.2, 900),)],
    mistakes={
        "The product is rounded to 0 before the logarithm sees it. Add up the logarithms instead.": (
            "return np.log(values.prod())"
        ),
        "Take the logarithm of each value first, and add afterwards.": ("return np.log(values.sum())"),
        "The logarithm turns a product into a sum, so add the logarithms.": [
            (".sum()", ".prod()"),
            (".sum()", ""),
        ],
        "Use the natural logarithm, np.log.": [("np.log", "np.log10"), ("np.log", "np.log2")],
    },
)
def compute_log_product(values):
    return np.log(values).sum()


@exercise(
    hint="The noise needs the same shape as the matrix, which is `matrix.shape`.",
    cases=lambda rng: [
        (np.array([[10.0, 20.0, 30.0], [40.0, 50.0, 60.0]]), 0.5, np.random.default_rng(1)),
        (*sample_arrays(rng, (4, 2)), 3.0, np.random.default_rng(rng.integers(1000))),
    ],
    mistakes={
        "Each element needs its own random number. Pass matrix.shape to rng.normal.": [
            (", matrix.shape", ""),
            ("matrix.shape", "matrix.shape[1]"),
            ("matrix.shape", "len(matrix)"),
        ],
        "That is the noise alone. Add it to the matrix.": ("matrix + ", ""),
        "The mean comes first: rng.normal(0, std, shape).": ("0, std", "std, 0"),
    },
)
def add_noise(matrix, std, rng):
    return matrix + rng.normal(0, std, matrix.shape)


def observe_means(running_mean):
    """The mean after each of several calls of `add`, and that of a second object."""
    means, values = {}, [4, 8, -1.5, 5000, 100, 99.5, 100.5]
    for count, value in enumerate(values, 1):
        if running_mean.add(value) is ...:  # the stub of CappedMean
            return ...
        means[f"get_mean() after adding {values[:count]}"] = running_mean.get_mean()
    second_object = type(running_mean)()
    second_object.add(7)
    means["a second object's get_mean() after adding [7]"] = second_object.get_mean()
    return means


@exercise(
    hint="In `add`, the new `self.total` is the old one plus the value, and `self.count` goes up by 1."
    " `get_mean` returns one divided by the other. Every attribute needs `self.` before it.",
    cases=lambda rng: [()],
    mistakes={
        "`add` replaces the total. Add the value to the old self.total.": ("self.total + value", "value"),
        "`add` must also raise self.count by 1.": [
            ("self.count + 1", "self.count"),
            ("self.count + 1", "self.count + value"),
        ],
        "The mean is self.total / self.count, where the count grows by 1 with each `add`.": [
            ("self.count + 1", "1"),
            ("self.total / self.count", "self.total"),
            ("self.total / self.count", "self.count / self.total"),
            (" / ", " // "),
        ],
        "An attribute needs `self.` before its name, in every method.": [
            ("self.total + value", "total + value"),
            ("self.total / self.count", "total / count"),
        ],
    },
    observe=observe_means,
)
class RunningMean:
    def __init__(self):
        self.total = 0
        self.count = 0

    def add(self, value):
        self.total = self.total + value
        self.count = self.count + 1

    def get_mean(self):
        return self.total / self.count


@exercise(
    hint="`min(value, 100)` is the value to count. Pass it to the base class's `add`, as `FeeAccount` "
    "does with `deposit`.",
    cases=lambda rng: [()],
    mistakes={
        "A value above 100 must count as 100. That is the smaller of the two: min(value, 100).": [
            ("min(value, 100)", "value"),
            ("min(", "max("),
        ],
        "A value above 100 still counts, as 100. Do not skip it.": (
            "super().add(min(value, 100))",
            "if value <= 100:\n            super().add(value)",
        ),
        "self.add calls this same method again, without end. The base class's is super().add.": (
            "super()",
            "self",
        ),
        "Nothing was counted. Pass the capped value to super().add, which updates the total and the count.": [
            ("super().add(min(value, 100))", "return min(value, 100)")
        ],
        "super() needs its brackets, and passes self for you: super().add(...).": [
            ("super().add(", "super.add("),
            ("super().add(", "super().add(self, "),
        ],
    },
    observe=observe_means,
)
class CappedMean(RunningMean):
    def add(self, value):
        super().add(min(value, 100))
