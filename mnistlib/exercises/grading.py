"""Running an answer on an exercise's cases, and reporting its first failure."""

import contextlib
import dis
import inspect
import io
import re
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from . import diagnosis
from .comparison import find_difference, format_value, is_numeric
from .definition import Exercise, Function

Case = tuple[Any, ...]
Mistakes = list[tuple[str, list[Any]]]  # each has a hint, and the summary of each case's outcome
UNSOLVED_MESSAGE = "Not solved yet: replace the ... with your code, and return the result."


class Outcome(NamedTuple):
    """What an answer did for one case."""

    result: Any
    error: Exception | None = None

    def summarise(self) -> list[Any]:
        """A form for comparison, in which the order of a failed operation's operands does not matter."""
        return [None, *sorted(re.findall(r"\w+", repr(self.error)))] if self.error else [self.result]


@dataclass
class AnswerKey:
    """All that grading needs. It holds no solution, so an assignment can include it."""

    parameter_names: list[str]
    result_names: list[str]  # if the result is a tuple
    cases: list[Case]
    observe: Function | None
    max_loop_count: int | None
    expected_results: list[Any]
    mistakes: Mistakes
    mutations: Mistakes  # generated from the patterns in hints.toml


def create_answer_key(exercise: Exercise, seed: int = 0, *, with_mistakes: bool = True) -> AnswerKey:
    """The key of `exercise`, whose random cases are drawn from `seed`."""
    name, observe = exercise.solution.__name__, exercise.observe

    def record_outcomes(variants: list[tuple[str, str]]) -> Mistakes:
        mistakes = []
        for hint, source in variants if with_mistakes else []:
            exec(source, namespace := dict(exercise.namespace))
            mistakes.append((hint, [run_case(namespace[name], case, observe).summarise() for case in cases]))
        return mistakes

    try:
        cases = exercise.cases(np.random.default_rng(seed)) if callable(exercise.cases) else None
        if not (isinstance(cases, list) and cases and all(isinstance(case, tuple) for case in cases)):
            raise ValueError("cases must be a function from rng to a list of argument tuples, such as [(1,)]")
        outcomes = [run_case(exercise.solution, case, observe) for case in cases]
        for result, error in outcomes:
            if error or find_difference(deepcopy(result), result):
                raise error or ValueError("its result cannot be compared; reduce it with observe=")
        mistakes = record_outcomes(exercise.list_mistakes())
        mutations = record_outcomes(diagnosis.list_mutations(exercise.source) if with_mistakes else [])
    except Exception as error:
        raise ValueError(f"{exercise.path}: {name} is malformed: {type(error).__name__}: {error}") from error
    returned = re.search(r"\n    return (\w+(?:, \w+)+)\n$", exercise.source)
    result_names = returned[1].split(", ") if returned else []
    parameter_names = list(inspect.signature(exercise.solution).parameters)
    results = [outcome.result for outcome in outcomes]
    return AnswerKey(
        parameter_names, result_names, cases, observe, exercise.max_loop_count, results, mistakes, mutations
    )


def run_case(answer: Function, case: Case, observe: Function | None) -> Outcome:
    """Call `answer` on a copy of `case`. A broken rule of every exercise is an AssertionError."""
    arguments = deepcopy(case)
    try:
        with np.errstate(all="ignore"), contextlib.redirect_stdout(io.StringIO()) as output:
            result = answer(*arguments)
            if result is ...:
                return Outcome(result)
            if result is None:
                raise AssertionError(diagnosis.HINTS["printed" if output.getvalue() else "none"])
            for name, after, before in zip(
                inspect.signature(answer).parameters, arguments, case, strict=False
            ):
                if isinstance(before, np.ndarray | list) and find_difference(after, before):
                    raise AssertionError(diagnosis.HINTS["in_place"].format(name=name))
            return Outcome(observe(result, *arguments) if observe else result)
    except Exception as error:
        return Outcome(None, error)


def find_problem(key: AnswerKey, answer: Function) -> str | None:
    """What is wrong with `answer`; None if it is correct."""
    outcomes = [run_case(answer, case, key.observe) for case in key.cases]
    differences = [
        find_difference(outcome.result, expected, item_names=key.result_names)
        for outcome, expected in zip(outcomes, key.expected_results, strict=True)
    ]
    for index, (case, (result, error)) in enumerate(zip(key.cases, outcomes, strict=True)):
        if not (difference := differences[index]):
            continue
        if difference.actual is ... or "ellipsis" in str(error):
            return UNSOLVED_MESSAGE
        # A known mistake may be one of several faults, unless it raises, as many mistakes raise alike.
        hint = _match_mistake(key.mistakes, outcomes, index, min_fraction=1 if error else 0.5)
        if error:
            hint, detail = hint or diagnosis.diagnose_error(error), diagnosis.describe_error(error, answer)
        else:
            if is_numeric(difference.actual) and is_numeric(difference.expected):
                hint = hint or _find_ignored_argument(key, answer, outcomes)
            hint = hint or _match_mistake(key.mutations, outcomes, index, min_fraction=1)
            hint = hint or diagnosis.diagnose_result(result, key.expected_results[index], differences[index:])
            detail = f"{difference.message}."
        arguments = zip(key.parameter_names, case, strict=False)
        lines = [f"    {name} = {format_value(value)}" for name, value in arguments]
        return "\n".join([f"Not yet. {hint}".strip(), *["With"] * bool(lines), *lines, detail])
    if (
        key.max_loop_count is not None
        and _count_loops(getattr(answer, "__code__", None)) > key.max_loop_count
    ):
        return f"Not yet. {diagnosis.HINTS['slow']}"
    # Later cells pass arrays and lists by position, and may pass any other argument by name.
    own_names = [*inspect.signature(answer).parameters, *key.parameter_names]
    for name, own_name, value in zip(key.parameter_names, own_names, key.cases[0], strict=False):
        if name != own_name and not isinstance(value, np.ndarray | list):
            return f"Not yet. Later cells may pass {name} by name, so rename {own_name} to {name}."
    return None


def _count_loops(code: Any) -> int:
    """The number of `for` loops in `code`, with those of comprehensions. 0 if it is not a code object."""
    if not inspect.iscode(code):
        return 0
    own_count = sum(instruction.opname == "FOR_ITER" for instruction in dis.get_instructions(code))
    return own_count + sum(map(_count_loops, code.co_consts))


def _match_mistake(
    mistakes: Mistakes, outcomes: list[Outcome], failed_index: int, min_fraction: float
) -> str:
    """The hint of the mistake most like `outcomes`, in the failed case and at least `min_fraction` of all."""
    best_hint, best_fraction = "", 0.0
    for hint, summaries in mistakes:
        matches = [not find_difference(o.summarise(), s) for o, s in zip(outcomes, summaries, strict=True)]
        fraction = sum(matches) / len(matches)
        if matches[failed_index] and fraction >= min_fraction and fraction > best_fraction:
            best_hint, best_fraction = hint, fraction
    return best_hint


def _find_ignored_argument(key: AnswerKey, answer: Function, outcomes: list[Outcome]) -> str:
    """A hint if `answer` behaves the same with a sentinel object as one of its arguments."""
    for index, name in enumerate(key.parameter_names[: len(key.cases[0])]):
        probes = [run_case(answer, (*c[:index], object(), *c[index + 1 :]), key.observe) for c in key.cases]
        is_random = isinstance(key.cases[0][index], np.random.Generator)  # another generator never repeats
        if not any(probe.error for probe in probes) and (is_random or not find_difference(probes, outcomes)):
            return diagnosis.HINTS["ignored"].format(name=name)
    return ""
