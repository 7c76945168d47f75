"""Correct solutions are kept as Python files beside the notebooks, so that later notebooks can run them."""

import dis
import inspect
import textwrap
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

from ..runtime.files import atomic_write


def save_solution(function: FunctionType, path: Path, exercise_names: Iterable[str]) -> None:
    """Write the source of `function`, after the imports, constants and helper functions that it uses.

    The functions in `exercise_names` are left out, as each has its own file.
    """
    path.parent.mkdir(exist_ok=True)
    source = _collect_source(function, set(exercise_names))
    with atomic_write(path) as file:
        file.write(source.encode())


def list_global_names(code: CodeType) -> list[str]:
    """The global variables that `code` reads, in nested functions and comprehensions too."""
    names = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
    nested_code = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return names + [name for nested in nested_code for name in list_global_names(nested)]


def _collect_source(function: FunctionType, known_names: set[str]) -> str:
    source, parts = textwrap.dedent(inspect.getsource(function)), []
    for name in list_global_names(function.__code__):
        if name in known_names or name not in function.__globals__:
            continue
        known_names.add(name)
        value = function.__globals__[name]
        if isinstance(value, ModuleType):
            parts.append(f"import {value.__name__} as {name}\n")
        elif isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
            parts.append(_collect_source(value, known_names))
        elif isinstance(value, int | float | str):
            parts.append(f"{name} = {value!r}\n")
        elif hasattr(value, "__module__") and hasattr(value, "__name__"):
            parts.append(f"from {value.__module__} import {value.__name__} as {name}\n")
    return "\n".join([*parts, source])
