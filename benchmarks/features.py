"""Time the other features through the API, the command and the widgets, on small and large inputs.

python run.py --with pandas python -m benchmarks.features
"""

import subprocess
import sys
import tempfile
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas
from PIL import Image

import mnistlib as ml
from mnistlib import widgets
from mnistlib.data.synthetic.glyphs import generate_digit_strokes, get_form_strokes
from mnistlib.data.synthetic.outliers import generate_number_strokes

from .report import print_header, print_row


def print_timing(
    name: str, function: Callable[[], object], repeat_count: int = 3, peer: Callable[[], object] | None = None
) -> None:
    """Print the median time, beside pandas's if there is one."""
    seconds, *peer_seconds = (
        np.median(timeit.repeat(f, number=1, repeat=repeat_count)) for f in (function, peer) if f
    )
    comparison = f" (pandas takes {peer_seconds[0] / seconds:.1f} times as long)" if peer_seconds else ""
    print_row(name, (f"{seconds:.2f} s" if seconds > 0.1 else f"{seconds * 1000:.1f} ms") + comparison)


def benchmark_loaders(directory: Path, train: ml.Dataset) -> None:
    """Time `load_dataset` on each format."""
    table = pandas.DataFrame(train.images.reshape(-1, 784)).add_prefix("pixel")
    for scale, pixels in [("0.0 to 1.0", (table / 255).round(6)), ("0 to 255", table)]:
        pandas.concat([pandas.Series(train.labels, name="label"), pixels], axis=1).to_csv(
            directory / "a.csv", index=False
        )
        load, peer = (
            partial(ml.load_dataset, directory / "a.csv"),
            partial(pandas.read_csv, directory / "a.csv"),
        )
        print_timing(f"CSV, 60,000 rows, {scale}", load, peer=peer)
    header, body = (directory / "a.csv").read_bytes().split(b"\n", 1)
    (directory / "large.csv").write_bytes(header + b"\n" + body * 10)
    print_timing("CSV, 600,000 rows", lambda: ml.load_dataset(directory / "large.csv"), 1)
    tracemalloc.start()
    result_bytes = ml.load_dataset(directory / "large.csv").images.nbytes
    print_row(
        "its peak memory, over the result's", f"{tracemalloc.get_traced_memory()[1] / result_bytes:.2f}"
    )
    tracemalloc.stop()

    for side in (256, 512):
        image = np.asarray(Image.fromarray(train.images[0]).resize((side, side)))
        np.savetxt(directory / "wide.csv", [[train.labels[0], *image.ravel()]], "%d", ",")
        print_timing(f"CSV, one {side}x{side} row", partial(ml.load_dataset, directory / "wide.csv"))
    np.savez_compressed(directory / "a.npz", x=train.images, y=train.labels)
    np.column_stack([train.labels.astype(np.uint8), table]).tofile(directory / "a.dat")
    for name in ("a.npz", "a.dat"):
        print_timing(f"`{name[1:]}`, 60,000 images", partial(ml.load_dataset, directory / name))
    for index in range(10_000):
        (class_directory := directory / "images" / str(train.labels[index])).mkdir(
            parents=True, exist_ok=True
        )
        Image.fromarray(train.images[index]).save(class_directory / f"{index}.png")
    print_timing("directory of 10,000 PNGs", lambda: ml.load_dataset(directory / "images"))
    print_timing("`load_mnist`", ml.load_mnist)


def benchmark_preprocessing_and_commands(directory: Path, train: ml.Dataset) -> None:
    """Time the preprocessing of one digit, and the commands."""
    digit = Image.fromarray(255 - train.images[0]).convert("RGB")
    for name, size in [
        ("small.png", (100, 100)),
        ("50-megapixel.jpg", (8200, 6100)),
        ("50-megapixel.png", (8200, 6100)),
    ]:
        digit.resize(size).save(directory / name)
        print_timing(f"`from_picture`, {name}", partial(ml.from_picture, directory / name))
    print_timing("`from_strokes`, one digit", partial(ml.from_strokes, get_form_strokes(3, "plain")), 100)
    print_timing(
        "`from_strokes`, 100,000 points",
        partial(ml.from_strokes, np.random.default_rng(0).random((1, 100_000, 2))),
    )
    number = Image.fromarray(255 - np.hstack(list(train.images[:6])))
    for name, size in [("number-small.png", (504, 84)), ("number-12-megapixel.jpg", (8400, 1400))]:
        number.resize(size, Image.Resampling.BICUBIC).save(directory / name)
        print_timing(
            f"`predict_number`, {name}", partial(ml.predict_number, ml.pretrained(), directory / name)
        )
    for line in [
        "predict small.png",
        "predict 50-megapixel.jpg",
        "predict a.csv",
        "evaluate",
        "show",
        "train --force",
        "predict --number number-small.png",
        "predict --number number-12-megapixel.jpg",
        "export onnx net.onnx --force",
    ]:
        command = [sys.executable, "-m", "mnistlib", *line.split()]
        print_timing(
            f"`mnistlib {line}`",
            partial(subprocess.run, command, cwd=directory, check=True, capture_output=True),
        )


def benchmark_network_functions(directory: Path, train: ml.Dataset) -> None:
    """Time the functions that take a trained network, on a small and a large input each."""
    net = ml.pretrained()
    for count in (1, 10):
        digits = generate_number_strokes(list(range(count)), np.random.default_rng(0))
        strokes = [stroke for digit in digits for stroke in digit]
        print_timing(
            f"`predict_number`, strokes of {'one digit' if count == 1 else f'{count} digits'}",
            partial(ml.predict_number, net, strokes),
            20,
        )
    for count in (30, 3000):
        print_timing(f"`train_head`, {count:,} examples", partial(ml.train_head, net, train[:count]))
    for count in (1, 3000):
        images, labels = train.images[:count], train.labels[:count]
        print_timing(
            f"`compute_input_gradient`, {'one image' if count == 1 else f'{count:,} images'}",
            partial(ml.compute_input_gradient, net, images, labels),
        )
    print_timing("`teach`, one drawing", partial(ml.teach, net, ml.Dataset(train.images[:1], [3])))
    print_timing(
        "`save`, then `load_network`", lambda: (net.save(directory / "n"), ml.load_network(directory / "n"))
    )
    print_timing("`predict`, 600,000 images", partial(net.predict, np.tile(train.images, (10, 1, 1))), 1)


def benchmark_widgets(directory: Path, train: ml.Dataset) -> None:
    """Time the widgets, on the Python side."""
    net, drawings = ml.pretrained(), ml.Drawings(directory / "drawings")
    for count in (0, 1000):
        for index in range(count):
            drawings.add(index % 10, generate_digit_strokes(index % 10, np.random.default_rng(index)))
        print_timing(
            f"pad ready, with {count:,} saved drawings learned",
            lambda: widgets.DrawingPad(net, drawings).wait(),
            1,
        )
    print_timing("`ConfusionExplorer`, 10,000 images", lambda: widgets.ConfusionExplorer(net, train[:10_000]))
    print_timing("`EmbeddingExplorer`, ready", lambda: widgets.EmbeddingExplorer(net, train))
    print_timing("`AblationExplorer`, ready", lambda: widgets.AblationExplorer(net, train[:10_000]))
    explorers = [widgets.ImageBrowser(train), widgets.LayerFlow(net, train), widgets.AugmentPreview(train)]
    for explorer in [
        *explorers,
        widgets.DistortDigit(net),
        widgets.WeightNudge(ml.pretrained("decay"), train[:8]),
    ]:
        print_timing(f"`{type(explorer).__name__}`, one slider move", explorer.render, 20)


if __name__ == "__main__":
    print_header("Feature", "Time")
    with tempfile.TemporaryDirectory() as temporary_directory:
        for benchmark in (
            benchmark_loaders,
            benchmark_preprocessing_and_commands,
            benchmark_network_functions,
            benchmark_widgets,
        ):
            benchmark(Path(temporary_directory), ml.load_mnist()[0])
