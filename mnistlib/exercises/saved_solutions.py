"""The source of an answer, with all that it needs from its notebook."""

import ast
import contextlib
import inspect
import linecache
import symtable
from types import ModuleType
from typing import Any

LOADED_NAMES = {"check", "load_solutions"}  # what these calls return has a file of its own


def collect_source(name: str, answer: Any, namespace: dict[str, Any]) -> str:
    """The statement that defines `answer`, after those that define the global variables that it uses."""
    cells: list[str] = list(namespace.get("In", []))  # IPython's history
    parts: list[str] = []
    visited_names = {"check"}

    def add_definition(variable: str, value: Any) -> None:
        visited_names.add(variable)
        if isinstance(value, ModuleType):
            parts.append(f"import {value.__name__} as {variable}")
            return
        with contextlib.suppress(ValueError, SyntaxError):
            if isinstance(value, int | float | str | tuple | list | dict | set):
                parts.append(f"{variable} = {ast.literal_eval(repr(value))!r}")
                return
        for function in [value, *(vars(value).values() if isinstance(value, type) else [])]:
            if getattr(function := inspect.unwrap(function), "__globals__", None) is namespace:
                cells.insert(0, "".join(linecache.getlines(function.__code__.co_filename)))
        for source, is_loaded in _list_definitions(variable, cells):
            if is_loaded and variable == name:
                continue
            if not is_loaded:
                for used_name in _list_global_names(symtable.symtable(source, name, "exec")):
                    if used_name in namespace and used_name not in visited_names:
                        add_definition(used_name, namespace[used_name])
                parts.append(source)
            return

    add_definition(name, answer)
    return "\n\n".join(dict.fromkeys(parts)) + "\n"


def _list_definitions(name: str, cells: list[str]) -> list[tuple[str, bool]]:
    """The statements that bind `name`, latest first, each with whether it calls one of LOADED_NAMES."""
    definitions = []
    for cell in filter(lambda cell: name in cell, cells):
        with contextlib.suppress(SyntaxError):  # the history also has the cells that failed
            for node in ast.parse(cell).body:
                decorators = [f"@{ast.unparse(item)}\n" for item in getattr(node, "decorator_list", [])]
                source = "".join(decorators) + str(ast.get_source_segment(cell, node))
                table = symtable.symtable(source, name, "exec")
                if any(symbol.get_name() == name and symbol.is_local() for symbol in table.get_symbols()):
                    is_loaded = not decorators and not LOADED_NAMES.isdisjoint(table.get_identifiers())
                    definitions.append((source, is_loaded))
    return definitions[::-1]


def _list_global_names(table: symtable.SymbolTable) -> list[str]:
    names = [s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()]
    return names + [name for child in table.get_children() for name in _list_global_names(child)]
