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


def test_nn_depends_on_no_images_files_or_threads():
    graph = build_import_graph()
    imported = set().union(*(graph[name] for name in graph if name.startswith("mnistlib.nn.")))
    assert {name for name in imported if not name.startswith("mnistlib.nn.")} == {"mnistlib.runtime.memory"}


def test_import_loads_no_heavy_library():
    heavy = "{'matplotlib', 'ipywidgets', 'ipycanvas', 'scipy', 'PIL'}"
    code = f"import sys, mnistlib; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
