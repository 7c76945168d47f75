"""Naming the cause of a wrong answer, in any exercise. The messages are in hints.toml."""

import ast
import contextlib
import linecache
import re
import tomllib
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from .comparison import Difference, describe_type, find_difference, has_compatible_type, is_numeric
from .definition import Function

TABLES = tomllib.loads(Path(__file__).with_name("hints.toml").read_text(encoding="utf-8"))
HINTS = TABLES["hints"]


def list_mutations(source: str) -> list[tuple[str, str]]:
    """The hint and the source of each mutation of the solution `source`, at each possible position."""
    mutations = []
    for pattern, replacement, hint in [] if "while " in source else TABLES["mutations"]:  # it might not end
        for match in re.compile(pattern).finditer(source, source.index("\n")):
            mutant = source[: match.start()] + match.expand(replacement) + source[match.end() :]
            target = re.match(r" *([\w.]+) \S?= ", source[: match.end()].rpartition("\n")[2])
            with contextlib.suppress(SyntaxError):
                ast.parse(mutant)
                mutations.append((hint.format(name=target[1] if target else "the result"), mutant))
    return mutations


def diagnose_error(error: Exception) -> str:
    """The hint for an exception, or ""."""
    for pattern, hint in TABLES["errors"]:
        if match := re.search(pattern, f"{type(error).__name__}: {error}"):
            return hint.format(*match.groups())
    return ""


def describe_error(error: Exception, answer: Function) -> str:
    """The line of `answer` that raised `error`. For a shape error, the shapes of the operands."""
    frames = zip(
        traceback.walk_tb(error.__traceback__), traceback.extract_tb(error.__traceback__), strict=True
    )
    own_frames = [
        (frame, summary)
        for (frame, _), summary in frames
        if frame.f_globals.get("__name__") == answer.__module__
    ]
    if not own_frames:
        is_assertion = isinstance(error, AssertionError)  # the hint has its message
        return "the check fails." if is_assertion else f"calling it, or using its result, raised {error!r}."
    frame, summary = own_frames[-1]
    location = f"the line `{summary.line}`" if summary.line else f"line {summary.lineno}"
    if not re.search(r"matmul|broadcast|not aligned|cannot reshape", str(error)):
        return f"{location} raised {type(error).__name__}: {error}."
    variables = frame.f_globals | frame.f_locals
    operands = [name for name, value in frame.f_locals.items() if isinstance(value, np.ndarray)]
    span = summary.lineno, summary.colno, summary.end_lineno, summary.end_colno
    shapes = []
    for operand in _find_operands(summary.filename, span) or operands:
        with contextlib.suppress(Exception):  # such as a starred argument
            if isinstance(value := eval(operand, variables), np.ndarray):
                shapes.append(f"{operand} has shape {value.shape}")
    reason = f" ({error})" if "reshape" in str(error) or not shapes else ""
    return f"the shapes do not fit in {location}{reason}: {', '.join(shapes)}".removesuffix(": ") + "."


def _find_operands(file_name: str, span: tuple[int | None, ...]) -> list[str]:
    """The source of each operand of the operation at `span`."""
    for node in ast.walk(ast.parse("".join(linecache.getlines(file_name)))):
        position = [
            getattr(node, name, 0) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset")
        ]
        if tuple(position) == span and isinstance(node, ast.BinOp | ast.AugAssign | ast.Call):
            children = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
            if isinstance(node, ast.Call):  # the array of x.dot(W) is x
                children[0] = getattr(node.func, "value", node.func)
            return [ast.unparse(child) for child in children]
    return []


def diagnose_result(result: Any, expected_result: Any, differences: list[Any]) -> str:
    """The hint for a wrong `result`, or "". `differences` are those of its case and the later cases."""
    name, actual, expected, _ = differences[0]
    fields: dict[str, Any] = {
        "name": name,
        "actual": describe_type(actual),
        "expected": describe_type(expected),
    }
    if _is_permutation(result, expected_result):
        cause = "order"
    elif not has_compatible_type(actual, expected):
        is_convertible = isinstance(actual, list | tuple) and isinstance(expected, np.ndarray)
        cause = "list_for_array" if is_convertible else "not_called" if callable(actual) else "type"
        cause = "none_item" if actual is None else cause
    elif isinstance(expected, tuple | list | dict):
        cause = "too_few" if len(actual) < len(expected) else "too_many"
    elif not is_numeric(expected):
        cause = ""
    elif np.ndim(expected) > 1 and not find_difference(np.transpose(actual), expected):
        cause = "transposed"
    elif np.shape(actual) != np.shape(expected):
        cause = _classify_shape(np.shape(actual), np.shape(expected))
    else:
        cause, fields["value"] = _classify_values([d for d in differences if d and d.name == name])
    return HINTS[cause].format(**fields) if cause else ""


def _is_permutation(actual: Any, expected: Any) -> bool:
    if not (isinstance(actual, tuple | list) and isinstance(expected, tuple | list)):
        return False
    is_present = [any(not find_difference(item, other) for item in actual) for other in expected]
    return len(actual) == len(expected) and all(is_present)


def _classify_shape(actual: tuple[int, ...], expected: tuple[int, ...]) -> str:
    if np.prod(actual) == np.prod(expected):
        return "reshape"
    if len(actual) != len(expected):
        return "not_reduced" if len(actual) > len(expected) else "over_reduced"
    return (
        "size_off_by_one" if len(actual) > 1 and np.abs(np.subtract(actual, expected)).max() == 1 else "axis"
    )


def _classify_values(differences: list[Difference]) -> tuple[str, float]:
    """The relation of the actual values to the expected ones that holds in every case, with its constant."""
    pairs = [(d.actual, d.expected) for d in differences if is_numeric(d.actual)]
    pairs = [(np.ravel(a), np.ravel(e)) for a, e in pairs if np.shape(a) == np.shape(e)]
    actual, expected = (np.concatenate(arrays).astype(float) for arrays in zip(*pairs, strict=True))
    largest = np.abs(expected).argmax()
    with np.errstate(all="ignore"):
        factor, offset = actual[largest] / expected[largest], actual[largest] - expected[largest]
        sizes = [np.abs(a).sum() / np.abs(e).sum() for a, e in pairs]
        is_scaled = all(np.allclose(a, e * size, 1e-3) for (a, e), size in zip(pairs, sizes, strict=True))
        is_varied = np.ptp(expected) > 0  # one value has every relation to another
        relations = {
            "dtype": "dtype" in differences[0].message,
            "not_finite": not np.isfinite(pairs[0][0]).all(),
            "zeros": is_varied and not actual.any(),
            "sign": np.allclose(actual, -expected, 1e-3),
            "truncated": any(np.array_equal(actual, f(expected)) for f in (np.trunc, np.floor)),
            "rounded": any(np.allclose(actual, expected.round(digits), 0) for digits in range(7)),
            "offset": is_varied and np.allclose(actual - expected, offset, 1e-3, 0),
            "factor": is_varied and np.allclose(actual, expected * factor, 1e-3),
            "sum_for_mean": is_varied and is_scaled and np.allclose(sizes, np.round(sizes), 1e-4),
            "mean_for_sum": is_varied
            and is_scaled
            and np.allclose(np.round(np.reciprocal(sizes)) * sizes, 1),
            "complement": np.allclose(actual, 1 - expected),
            "reciprocal": np.allclose(actual * expected, 1),
            "misplaced": all(np.allclose(np.sort(a), np.sort(e)) for a, e in pairs),
            "unfilled": np.all(np.isclose(actual, expected, 1e-3) | (actual == 0)),
        }
    cause = next((cause for cause, holds in relations.items() if holds), "")
    return cause, offset if cause == "offset" else factor
