"""The examples in the docs run, and the API page names what the package exports."""

import re
from pathlib import Path

import pytest

import mnistlib as ml
from mnistlib import widgets

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize("name", [pytest.param("api.md", marks=pytest.mark.slow), "extending.md"])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (DOCS / name).read_text(encoding="utf-8"), re.DOTALL)
    namespace = {"__name__": "__main__"}
    for example in examples:
        exec(example, namespace)
    assert isinstance(namespace["net"], ml.Network)


def test_every_exported_name_is_on_the_api_page():
    page = (DOCS / "api.md").read_text(encoding="utf-8")
    assert [name for name in [*ml.__all__, *widgets.__all__] if not re.search(rf"\b{name}\b", page)] == []
