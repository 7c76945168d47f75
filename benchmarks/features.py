"""Time the loading of each data format, with pandas beside CSV, and the reading of image files.

python run.py --with pandas python -m benchmarks.features
"""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas
from PIL import Image

import mnistlib as ml

from .report import print_header, print_row

ROUND_COUNT = 3


def time_functions(*functions: Callable[[], object]) -> list[float]:
    """Each function's median seconds. The calls are interleaved, so that load affects all equally."""
    rounds = [[timeit.timeit(function, number=1) for function in functions] for _ in range(ROUND_COUNT)]
    return np.median(rounds, axis=0).tolist()


def print_timing(name: str, function: Callable[[], object]) -> None:
    """Print a row with the median time of `function`."""
    print_row(name, f"{time_functions(function)[0]:.2f} s")


def benchmark_csv(directory: Path, data: ml.Dataset) -> None:
    """Compare `load_dataset`, which also validates and scales, with `pandas.read_csv`."""
    print_header(f"CSV of {len(data):,} images", "`load_dataset`", "pandas", "Relative speed")
    pixels, path = pandas.DataFrame(data.images.reshape(-1, 784)).add_prefix("pixel"), directory / "a.csv"
    for name, table in [
        ("Integers", pixels),
        ("Fractions, 6 decimals", (pixels / 255).round(6)),
        ("Fractions, full precision", pixels / 255),
    ]:
        pandas.concat([pandas.Series(data.labels, name="label"), table], axis=1).to_csv(path, index=False)
        seconds, peer_seconds = time_functions(partial(ml.load_dataset, path), partial(pandas.read_csv, path))
        print_row(name, f"{seconds:.2f} s", f"{peer_seconds:.2f} s", f"{peer_seconds / seconds:.1f}x")


def benchmark_other_formats(directory: Path, data: ml.Dataset) -> None:
    """Time the alternatives to CSV."""
    np.savez_compressed(directory / "a.npz", x=data.images, y=data.labels)
    print_timing(
        f"`load_dataset`, `.npz` of {len(data):,} images", partial(ml.load_dataset, directory / "a.npz")
    )
    subset = data[:10_000]
    for index, (image, label) in enumerate(zip(subset.images, subset.require_labels(), strict=True)):
        (class_directory := directory / "images" / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(class_directory / f"{index}.png")
    print_timing(f"`load_dataset`, {len(subset):,} PNG files", partial(ml.load_dataset, directory / "images"))


def benchmark_photos(directory: Path, data: ml.Dataset) -> None:
    """Time the reading of a digit and of a number, through the API and through the command."""
    digit_path, number_path = directory / "digit.jpg", directory / "number.jpg"
    Image.fromarray(255 - data.images[0]).convert("RGB").resize((4000, 3000)).save(digit_path)
    Image.fromarray(255 - np.hstack(list(data.images[:6]))).resize((8400, 1400)).save(number_path)
    print_timing("`from_picture`, 12-megapixel JPEG", partial(ml.from_picture, digit_path))
    print_timing(
        "`predict_number`, 12-megapixel JPEG", partial(ml.predict_number, ml.pretrained(), number_path)
    )
    command = [sys.executable, "-m", "mnistlib", "predict", str(digit_path)]
    print_timing("`mnistlib predict`, with start-up", partial(subprocess.check_output, command))


if __name__ == "__main__":
    train, _ = ml.load_mnist()
    with tempfile.TemporaryDirectory() as temporary_directory:
        benchmark_csv(Path(temporary_directory), train)
        print_header("Work", "Time")
        benchmark_other_formats(Path(temporary_directory), train)
        benchmark_photos(Path(temporary_directory), train)
