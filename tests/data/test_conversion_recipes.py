"""The conversion recipes in docs/formats.md work as printed."""

import gzip
import io
import pickle
import re
from pathlib import Path

import numpy as np
import pyarrow
import pytest
import scipy.io
from PIL import Image

import mnistlib as ml
from tests.data.writers import assert_same, format_csv

DOCUMENT = Path(__file__).parents[2] / "docs" / "formats.md"


def write_arff(name, rows, labels):
    attributes = [f"@attribute pixel{index} real" for index in range(784)]
    header = ["@relation digits", *attributes, "@attribute class {0,1,2,3,4,5,6,7,8,9}", "@data", ""]
    Path(name).write_text("\n".join(header) + format_csv(np.column_stack([rows, labels])))


def write_parquet(name, rows, labels):
    parquet = pytest.importorskip("pyarrow.parquet")  # not in conda's pyarrow-core
    cells = []
    for row in rows:
        Image.fromarray(row.reshape(28, 28)).save(stream := io.BytesIO(), "PNG")
        cells.append({"bytes": stream.getvalue(), "path": None})
    parquet.write_table(pyarrow.table({"image": cells, "label": labels}), name)


WRITERS = {
    "digits.mat": lambda name, rows, labels: scipy.io.savemat(name, {"data": rows.T, "label": labels}),
    "digits.arff": write_arff,
    "digits.parquet": write_parquet,
    "splits.pkl.gz": lambda name, rows, labels: Path(name).write_bytes(
        gzip.compress(pickle.dumps([(rows / 255, labels)] * 3))
    ),
    "digits.txt": lambda name, rows, labels: np.savetxt(name, np.column_stack([labels, rows / 127.5 - 1])),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_recipe_converts_its_format(tmp_path, monkeypatch, mnist, name):
    monkeypatch.chdir(tmp_path)
    data = mnist[1][:5]
    WRITERS[name](name, data.images.reshape(-1, 784), data.labels)
    with pytest.raises(ValueError, match="docs/formats.md"):
        ml.load_dataset(name)
    blocks = re.findall(r"```python\n(.*?)```", DOCUMENT.read_text(encoding="utf-8"), re.DOTALL)
    exec("".join(next(block for block in blocks if key in block) for key in (name, "np.savez")), {"np": np})
    assert_same(ml.load_dataset("digits.npz"), data)
