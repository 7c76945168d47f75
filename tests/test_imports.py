"""Imports run one way, and importing the package does little."""

import ast
import graphlib
import importlib.util
import subprocess
import sys
from pathlib import Path

import mnistlib

PACKAGE_DIRECTORY = Path(mnistlib.__file__).parent


def build_import_graph():
    """For each module, the modules of the package that it imports, inside functions too."""
    paths = {}
    for path in PACKAGE_DIRECTORY.rglob("*.py"):
        parts = path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts
        paths[".".join(parts).removesuffix(".__init__")] = path, ".".join(parts[:-1])
    graph = {name: set() for name in paths}
    for name, (path, package) in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                graph[name] |= {
                    f"{base}.{a.name}" if f"{base}.{a.name}" in paths else base for a in node.names
                }
    return graph


def test_there_is_no_import_cycle():
    order = list(graphlib.TopologicalSorter(build_import_graph()).static_order())
    assert order.index("mnistlib.nn.layers") < order.index("mnistlib.training.loop")


def find_dependencies(*prefixes):
    """The modules whose names start with `prefixes`, and all that they import, directly or not."""
    graph = build_import_graph()
    modules = {name for name in graph if name.startswith(prefixes)}
    while new_modules := set().union(*(graph[name] for name in modules)) - modules:
        modules |= new_modules
    return modules


def test_nn_imports_nothing_else_of_the_package():
    assert {name.split(".")[1] for name in find_dependencies("mnistlib.nn")} == {"nn"}


def test_the_model_and_the_loop_import_only_the_core_and_no_reader():
    modules = find_dependencies("mnistlib.model", "mnistlib.training.loop", "mnistlib.training.fitting")
    assert {name.split(".")[1] for name in modules} == {"nn", "model", "training", "data", "runtime"}
    assert not [
        name for name in modules if name.startswith(("mnistlib.data.readers", "mnistlib.data.synthetic"))
    ]


def test_the_loop_and_its_imports_are_at_most_2300_lines():
    modules = find_dependencies("mnistlib.training.loop")
    paths = [PACKAGE_DIRECTORY.parent / f"{name.replace('.', '/')}.py" for name in modules]
    assert sum(len(path.read_text(encoding="utf-8").splitlines()) for path in paths) <= 2300


def test_import_loads_no_heavy_library():
    heavy = "{'matplotlib', 'ipywidgets', 'ipycanvas', 'scipy', 'PIL'}"
    code = f"import sys, mnistlib; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
