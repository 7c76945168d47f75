"""Accuracy, rejection and fine-tuning on real handwriting, which no shipped network trained on.

    python -m benchmarks.handwriting DIRECTORY [recognition] [fine-tuning]

docs/handwriting.md describes the files in DIRECTORY. With no section named, both run.
"""

import gzip
import io
import json
import sys
import time
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import mnistlib as ml
from mnistlib.data.synthetic.curves import sample_form_strokes
from mnistlib.data.synthetic.forms import load_digit_forms, load_outlier_forms
from mnistlib.data.synthetic.outliers import generate_scribble_strokes, generate_shape_strokes
from mnistlib.handwriting.fine_tuning import fine_tune
from mnistlib.handwriting.numbers import has_several_digits
from mnistlib.handwriting.replay import generate_replay_set
from mnistlib.handwriting.transfer import compute_features, split_layers
from mnistlib.preprocessing.image_file import read_image_file

from .report import print_header, print_row

Example = tuple[Any, str]  # strokes or pixels, and the label

OUTLINES = {  # synthetic, by Fashion-MNIST label: T-shirt, trousers, dress, bag, ankle boot
    0: [(3, 0), (0, 2), (1, 4), (3, 3), (3, 10), (7, 10), (7, 3), (9, 4), (10, 2), (7, 0), (3, 0)],
    1: [(2, 0), (2, 10), (4, 10), (5, 3), (6, 10), (8, 10), (8, 0), (2, 0)],
    3: [(4, 0), (2, 10), (8, 10), (6, 0), (4, 0)],
    8: [(3, 4), (0, 4), (0, 10), (10, 10), (10, 4), (3, 4), (4, 0), (6, 0), (7, 4)],
    9: [(6, 0), (6, 5), (0, 8), (0, 10), (10, 10), (10, 0), (6, 0)],
}


def read_records(path: Path) -> list[dict]:
    """Read a gzipped file with one JSON object on each line."""
    with gzip.open(path) as lines:
        return [json.loads(line) for line in lines]


def read_strokes(directory: Path, name: str) -> list[Example]:
    """Read the drawings of one stroke set."""
    return [(row["strokes"], str(row["label"])) for row in read_records(directory / f"{name}.jsonl.gz")]


def read_table_cells(path: Path) -> list[Example]:
    """Read a ZIP archive of images named <text>/<index>.jpg."""
    with zipfile.ZipFile(path) as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".jpg"))
        return [(read_image_file(io.BytesIO(archive.read(name))), name.split("/")[-2]) for name in names]


def crop_tightly(pixels: np.ndarray) -> np.ndarray:
    """Crop dark ink on light paper to its bounding box."""
    grey = pixels.mean(axis=2)
    rows, columns = np.nonzero(grey < grey.min() + 0.65 * np.ptp(grey))
    return pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def print_success_rate(
    title: str, examples: Sequence[Example], predicate: Callable[[Any, str], bool]
) -> None:
    """Print the fraction of `examples` that satisfy `predicate`. A refused input does not satisfy it."""
    results, start_time = np.zeros(len(examples), bool), time.process_time()
    for index, example in enumerate(examples):
        try:
            results[index] = predicate(*example)
        except ValueError as error:
            print(f"{title}, example {index}: {error}", file=sys.stderr)
    milliseconds = 1000 * (time.process_time() - start_time) / len(examples)
    fractions = (f"{part.mean():.2%}" for part in (results, results[::2], results[1::2]))
    print_row(title, f"{len(examples):,}", *fractions, f"{milliseconds:.1f}")


def benchmark_recognition(directory: Path) -> None:
    """Print the accuracy and the rejection rates of `pretrained()`."""
    net, rng = ml.pretrained(), np.random.default_rng(1)  # training uses seed 0
    names = "pen-strokes", "formula-digit-strokes", "number-strokes", "letter-strokes"
    pen, formula, numbers, letters = (read_strokes(directory, name) for name in names)
    cells = read_table_cells(directory / "table-cells.zip")
    pictures = [(read_image_file(path), path.parent.name) for path in sorted(directory.glob("pictures/*/*"))]
    test = ml.load_mnist()[1]
    mnist = list(zip(test.images, map(str, test.require_labels()), strict=True))
    shapes = [(generate_shape_strokes(rng), "") for _ in range(1000)]
    scribbles = [(generate_scribble_strokes(rng), "") for _ in range(1000)]

    def is_read_by(normalise: Callable[[Any], np.ndarray]) -> Callable[[Any, str], bool]:
        return lambda source, label: str(ml.read(net, normalise(source)).answer) == label

    def is_number_correct(source: Any, label: str) -> bool:
        return ml.predict_number(net, source).text == label

    def is_confidently_wrong(source: Any, label: str) -> bool:
        result = ml.predict_number(net, source)
        return result.is_confident and result.text != label

    def is_confident(strokes: Any, _: str) -> bool:
        return ml.read(net, ml.from_strokes(strokes)).sure

    print_header("Measurement", "Examples", "All", "Even", "Odd", "CPU ms")
    print_success_rate("`read` is right: MNIST test", mnist, is_read_by(np.asarray))
    print_success_rate("`read` is right: pen digits", pen, is_read_by(ml.from_strokes))
    print_success_rate("`read` is right: formula digits", formula, is_read_by(ml.from_strokes))
    for title, images in {
        "pictures": pictures,
        "pictures, cropped tight": [(crop_tightly(pixels), label) for pixels, label in pictures],
        "table cells of one digit": [cell for cell in cells if len(cell[1]) == 1],
    }.items():
        print_success_rate(f"`from_picture` is right: {title}", images, is_read_by(ml.from_picture))
    number_cells = [cell for cell in cells if len(cell[1]) > 1]
    for title, examples in {"number strokes": numbers, "table cells of several digits": number_cells}.items():
        print_success_rate(f"`predict_number` is right: {title}", examples, is_number_correct)
        print_success_rate(f"`predict_number` is confidently wrong: {title}", examples, is_confidently_wrong)
    print_success_rate("`predict_number` is right: pen digits", pen, is_number_correct)
    for title, examples in {
        "pen digits": pen,
        "formula digits": formula,
        "letters": letters,
        "number strokes": numbers,
        "synthetic shapes": shapes,
        "synthetic scribbles": scribbles,
    }.items():
        print_success_rate(f"`read` is confident: {title}", examples, is_confident)
    for title, examples in {"number strokes": numbers, "formula digits": formula, "letters": letters}.items():
        print_success_rate(
            f"Several digits are reported: {title}", examples, lambda s, _: has_several_digits(net, s)
        )


def to_dataset(examples: Sequence[Example]) -> ml.Dataset:
    """Rasterise drawings, with their distinct labels as the class names."""
    class_names, labels = np.unique([label for _, label in examples], return_inverse=True)
    images = [ml.from_strokes(strokes) for strokes, _ in examples]
    return ml.Dataset(images, labels, class_names=class_names.tolist())


def split_three_per_class(data: ml.Dataset) -> tuple[ml.Dataset, ml.Dataset]:
    """Return the first three examples of each class, and the others."""
    indices = np.concatenate([np.flatnonzero(data.labels == label)[:3] for label in range(data.classes)])
    return data[indices], data[np.delete(np.arange(len(data)), indices)]


def benchmark_train_head(title: str, data_sets: Sequence[ml.Dataset]) -> None:
    """Print the mean accuracy of a new head that is trained on three examples of each class."""
    net, accuracies, seconds = ml.pretrained(), [], []
    for train, test in map(split_three_per_class, data_sets):
        start_time = time.process_time()
        symbols = ml.train_head(net, train)
        seconds.append(time.process_time() - start_time)
        accuracies.append(symbols.accuracy(test))
    print(f"train_head, {title}: {np.mean(accuracies):.2%}, in at most {max(seconds):.2f} CPU s")


def generate_writer_symbols(seed: int) -> ml.Dataset:
    """Simulate one writer: 13 drawings of one form of each of 18 capitals and the digits 2 to 9."""
    rng = np.random.default_rng(seed)
    variants = {name: forms for name, forms in load_outlier_forms("letters").items() if name.isupper()}
    variants |= {str(digit): list(load_digit_forms()[digit].values()) for digit in range(2, 10)}
    forms = {name: str(rng.choice(choices)) for name, choices in variants.items()}
    return to_dataset([(sample_form_strokes(forms[name], rng, 0.5, 1, 0), name) for name in [*forms] * 13])


def count_errors(net: ml.Network, data: ml.Dataset) -> int:
    """Return the number of misclassified examples."""
    return int(np.sum(net.predict(data) != data.labels))


def create_cost_function(net: ml.Network) -> Callable[[ml.Network], float]:
    """Return a function from a fine-tuned copy of `net` to the points of MNIST test accuracy that it lost."""
    test = ml.load_mnist()[1]
    features = compute_features(net, test)  # the same for every copy

    def compute_accuracy(network: ml.Network) -> float:
        logits = ml.Sequential(split_layers(network)[1]).forward(features)
        return float(np.mean(logits.argmax(axis=1) == test.labels))

    return lambda tuned: 100 * (compute_accuracy(net) - compute_accuracy(tuned))


def benchmark_writers(name: str, writers: Sequence[ml.Dataset]) -> None:
    """Print the errors that three of each digit correct, and their largest cost on MNIST."""
    net, errors_before, errors_after, costs = ml.pretrained(name), 0, 0, []
    compute_cost = create_cost_function(net)
    for train, others in map(split_three_per_class, writers):
        tuned = ml.teach(net, train)
        errors_before += count_errors(net, others)
        errors_after += count_errors(tuned, others)
        costs.append(compute_cost(tuned))
    print(f"teach {name}, per writer: {errors_before} errors to {errors_after}; worst cost {max(costs):.2f}")


def benchmark_corrections(name: str, pen: ml.Dataset, batch_size: int) -> None:
    """Print how many of the 50 hardest drawings are learned, `batch_size` at a time, and the cost."""
    net = tuned = ml.pretrained(name)
    hardest = pen[np.argsort(net.predict_proba(pen)[np.arange(len(pen)), pen.labels], kind="stable")[:50]]
    seconds, correct_count = [], 0
    for indices in np.random.default_rng(0).permutation(50).reshape(-1, batch_size):
        start_time = time.process_time()
        tuned = ml.teach(tuned, hardest[indices])
        seconds.append(time.process_time() - start_time)
        correct_count += batch_size - count_errors(tuned, hardest[indices])
    print(
        f"teach {name}, the 50 hardest, {batch_size} at a time: {correct_count} right; "
        f"median {np.median(seconds):.2f} CPU s a call; cost {create_cost_function(net)(tuned):.2f}"
    )


def benchmark_replay_sets(path: Path) -> None:
    """Print the test accuracy of a Fashion-MNIST network after five corrections, for each replay set."""
    with np.load(path) as arrays:
        train, test = (ml.Dataset(arrays[f"x_{part}"], arrays[f"y_{part}"]) for part in ("train", "test"))
    outlines = ml.Dataset([ml.from_strokes([points]) for points in OUTLINES.values()], list(OUTLINES))
    digits = ml.load_mnist()[0].images[:6000]
    print_header("Seed", "Before", "Its training set", "Blobs", "MNIST, labelled by the network")
    for seed in range(3):
        net = ml.mlp([784, 128, 64, 10], seed)
        ml.fit(net, train, epochs=6, optimizer=ml.Adam())
        labelled_digits, cells = ml.Dataset(digits, net.predict(digits, check_input=False)), []
        for replay in (train, generate_replay_set(net), labelled_digits):
            checkpoint = fine_tune(net, outlines[0], replay)
            for index in range(1, len(outlines)):  # as on the pad
                checkpoint = fine_tune(net, outlines[index], replay, previous=checkpoint)
            tuned = checkpoint.network
            cells.append(f"{tuned.accuracy(test):.1%}, {count_errors(tuned, outlines)} not learned")
        print_row(seed, f"{net.accuracy(test):.1%}", *cells)


def benchmark_fine_tuning(directory: Path) -> None:
    """Print the results of `train_head` and `teach`."""
    records = read_records(directory / "pen-strokes.jsonl.gz")
    pen = ml.Dataset([ml.from_strokes(row["strokes"]) for row in records], [row["label"] for row in records])
    writer_ids = np.array([row["writer"] for row in records])
    writers = [pen[writer_ids == writer_id] for writer_id in np.unique(writer_ids)]
    # Transposed digits are real handwriting, in shapes that the network was not trained on.
    transposed = [ml.Dataset(data.images.swapaxes(1, 2), data.labels) for data in writers]
    letters = to_dataset([row for row in read_strokes(directory, "letter-strokes") if row[1] != "x"])
    shuffled = [letters[np.random.default_rng(seed).permutation(len(letters))] for seed in range(5)]
    benchmark_train_head("26 synthetic symbols", [generate_writer_symbols(seed) for seed in range(1, 11)])
    benchmark_train_head("one writer's 10 transposed digits", transposed)
    benchmark_train_head("12 letters by many writers", shuffled)
    is_held_out = writer_ids.astype(int) % 2 == 1  # the settings of `teach` come from the even writers
    for name in ("best", "decay"):
        benchmark_writers(name, [pen[writer_ids == key] for key in np.unique(writer_ids[is_held_out])])
        for batch_size in (1, 50):
            benchmark_corrections(name, pen[is_held_out], batch_size)
    benchmark_replay_sets(directory / "fashion-mnist-sample.npz")


SECTIONS = {"recognition": benchmark_recognition, "fine-tuning": benchmark_fine_tuning}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(SECTIONS):
        sys.exit(__doc__)
    for section in sys.argv[2:] or SECTIONS:
        SECTIONS[section](Path(sys.argv[1]))
