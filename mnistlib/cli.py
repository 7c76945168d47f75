"""The `mnistlib` command: a thin layer over the package."""

import argparse
import io
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np

from .data.ascii_art import ascii_art
from .data.class_names import get_class_names
from .data.dataset import Dataset
from .data.mnist import MNIST_DIRECTORY, load_mnist
from .data.readers.image_files import iterate_image_files
from .data.readers.loading import load_tiny, read_dataset
from .data.readers.streams import ReadOptions
from .export.command import add_export_command
from .handwriting.numbers import has_several_digits, predict_number
from .handwriting.prediction import CONFIDENCE_THRESHOLD
from .model.file_format import validate_destination, write_network_file
from .model.network import Network
from .model.serialization import load_network, pretrained
from .preprocessing.image_file import read_image_size
from .preprocessing.normalisation import IMAGE_SIZE
from .runtime.files import wrap_file_errors
from .training.fitting import TrainingInterrupted
from .training.metrics import confusion_matrix, precision_and_recall
from .training.recipes import RECIPES

DATA_HELP = "an IDX, CSV, .dat, .npy, .npz or image file, a zip, or a directory"
JUPYTER_FLAG = re.compile(  # the options that take no value
    r"--(help|no-.*|allow-root|debug|autoreload|collaborative|watch|y|expose-app-in-browser"
    r"|.*-(mode|css|build|source)|(show|generate)-config.*)?"
)
FORMULA = re.compile(r"""\s*["=+@-](?![\d.,\s]*\Z)""")  # as a spreadsheet reads it; -3.5 is not one


def run_lab(args: argparse.Namespace) -> None:
    """Open the course in JupyterLab."""
    from . import course  # JupyterLab is slow to import, and no other command needs it

    course.open_course(args.directory, args.jupyter_options)


def train_network(args: argparse.Namespace) -> None:
    """Train a network by a recipe, and save it."""
    output = args.output or Path(f"{args.recipe}.npz")
    if output.expanduser().exists() and not args.force:
        raise ValueError(f"{output} already exists; choose another --output, or add --force")
    if args.seed < 0:
        raise ValueError(f"--seed must be >= 0, got {args.seed}")
    if args.synthetic is not None and args.recipe != "best":
        raise ValueError(f"--synthetic and --no-synthetic apply only to the recipe best, not {args.recipe}")
    validate_destination(output)  # now, not after training
    has_custom_data = args.data or args.split or _get_read_options(args) != ReadOptions()
    load_default = load_tiny if args.recipe == "tiny" else load_mnist
    data, test = (_load_data(args.data, args), None) if has_custom_data else load_default()
    overrides = {
        name: value for name in ("epochs", "synthetic") if (value := getattr(args, name)) is not None
    }
    try:
        net, history = RECIPES[args.recipe].run(data, args.seed, **overrides)
    except TrainingInterrupted as interrupt:  # a partly trained network must not replace a finished one
        stem = f"{output.stem}-interrupted-at-step-{len(interrupt.history.losses)}"
        _save_network(interrupt.network, output.with_stem(stem), overwrite=False)
        raise
    if (path := _save_network(net, output, args.force)) != output:
        raise ValueError(f"{output} was created during training and is unchanged; the network is in {path}")
    print(history.epochs[-1])
    if test:
        print(f"test accuracy {net.accuracy(test):.2%}")


def _save_network(net: Network, output: Path, overwrite: bool) -> Path:
    """Save to `output` or, if that exists and must be kept, to the first unused numbered name beside it."""
    for number in count(1):
        path = output if number == 1 else output.with_stem(f"{output.stem}-{number}")
        if overwrite or not path.expanduser().exists():
            with suppress(FileExistsError):
                write_network_file(net, path, overwrite)
                break
    print(f"saved {path}")
    return path


def evaluate_network(args: argparse.Namespace) -> None:
    """Measure a network's accuracy on labelled images."""
    net = args.network
    is_tiny = net.input_shape == (15,) and not args.data
    data = load_tiny()[1] if is_tiny else _load_data(args.data, args, mnist_split="test")
    with wrap_file_errors(args.data or "MNIST"):
        labels, predictions = net.validate_labels(data), net.predict(data, check_input=args.check_input)
        if args.check_input:
            net.validate_orientation(data, float(np.mean(labels == predictions)))
    matrix = confusion_matrix(labels, predictions, net.classes)
    names = get_class_names(net.class_names, net.classes)
    print(f"accuracy {matrix.trace() / len(data):.2%} ({matrix.trace():,} of {len(data):,})")
    print(f"{'class':>12} {'images':>8} {'precision':>10} {'recall':>8}")
    for name, image_count, *metrics in zip(
        names, matrix.sum(axis=1), *precision_and_recall(matrix), strict=True
    ):
        precision, recall = ("-" if np.isnan(fraction) else f"{fraction:.1%}" for fraction in metrics)
        print(f"{_format_cell(name):>12} {image_count:>8} {precision:>10} {recall:>8}")


def predict_classes(args: argparse.Namespace) -> None:
    """Classify images. Prints a tab-separated row for each: its source, its class and the probability."""
    if args.number and (args.split or _get_read_options(args) != ReadOptions()):
        raise ValueError("--number takes no data options, such as --split or --normalise")
    net, paths = args.network, args.inputs
    errors: list[ValueError] = []  # an invalid file does not prevent the other rows
    if args.number:  # a directory without image files remains, and is reported
        paths = [file for path in paths for file in list(iterate_image_files([path.expanduser()])) or [path]]
    for path in paths:
        try:
            if args.number:
                _print_number(net, path)
            else:
                _print_classes(net, path, args, errors)
        except ValueError as error:
            errors.append(ValueError(str(error)))  # without the traceback, which holds the pixels
    if errors:
        raise ExceptionGroup("invalid inputs", errors)


def _print_classes(net: Network, path: Path, args: argparse.Namespace, errors: list[ValueError]) -> None:
    data, names = _load_data(path, args, errors), get_class_names(net.class_names, net.classes)
    with wrap_file_errors(path):
        probabilities = net.predict_proba(data, check_input=args.check_input)
    sources = data.sources or (f"{path}:{index}" for index in range(len(data)))
    labels, confidences = probabilities.argmax(axis=1).tolist(), probabilities.max(axis=1).tolist()
    for source, label, confidence in zip(sources, labels, confidences, strict=True):
        note = "" if confidence > CONFIDENCE_THRESHOLD else "not sure"
        if data.sources and args.normalise is not False and _holds_several_digits(net, source):
            note = "not sure: several digits; use --number"
        _print_row(source, names[label], confidence, note)


def _holds_several_digits(net: Network, source: str) -> bool:
    with suppress(ValueError):  # a member of a zip has no path, and a blank image has no digits
        return read_image_size(source) != (IMAGE_SIZE, IMAGE_SIZE) and has_several_digits(net, source)
    return False


def _print_number(net: Network, path: Path) -> None:
    if path.is_dir():
        raise ValueError(f"{path}: found no image files")
    number = predict_number(net, path)
    confidence = min(digit.probabilities.max() for digit in number.digits)
    _print_row(str(path), number.text, confidence, "" if number.is_confident else "not sure")


def _print_row(source: str, answer: str, confidence: float, note: str) -> None:
    print(f"{_format_cell(source)}\t{_format_cell(answer)}\t{confidence:.1%}" + (note and f"\t{note}"))


def _format_cell(text: str) -> str:
    """A table's cell that stays text in a spreadsheet: a formula gets a leading apostrophe."""
    return _escape_controls(f"'{text}" if FORMULA.match(text) else text)


def _escape_controls(text: str) -> str:
    """Write tabs, line breaks and other control characters as backslash escapes."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def show_images(args: argparse.Namespace) -> None:
    """Print images as ASCII art, as the network receives them."""
    data = _load_data(args.data, args)
    if not 0 <= args.index < len(data) or args.count < 1:
        raise ValueError(f"--index must be from 0 to {len(data) - 1}, and --count >= 1")
    names = [] if data.labels is None else get_class_names(data.class_names, data.classes)
    for index in range(args.index, min(args.index + args.count, len(data))):
        label = "" if data.labels is None else f", label {_escape_controls(names[data.labels[index]])}"
        print(f"image {index}{label}\n{ascii_art(data.images[index])}")


def _get_read_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**{name: value for name, value in vars(args).items() if name in ReadOptions._fields})


def _load_data(
    path: Path | None, args: argparse.Namespace, errors: list | None = None, mnist_split: str = "train"
) -> Dataset:
    """Every command loads data here. Image files are preprocessed as the network's training images were."""
    options, net = _get_read_options(args), getattr(args, "network", None)
    normalised_range = net.input_profile.get("normalised") if net and net.input_profile else None
    options = options._replace(errors=errors, requires_mnist_form=normalised_range == [1, 1])
    if options.colour is None and net and len(net.image_shape or ()) == 3:
        options = options._replace(colour=True)
    if normalised_range == [0, 0] and options.normalise is None:
        options = options._replace(normalise=False)
    return read_dataset(path or MNIST_DIRECTORY, args.split or (None if path else mnist_split), options)


def build_parser() -> argparse.ArgumentParser:
    """All the commands and their options."""
    parser = argparse.ArgumentParser(
        "mnistlib", description="Build a neural network, and watch it read your handwriting."
    )
    subparsers = parser.add_subparsers(title="commands", dest="command", required=True)

    def add_command(name: str, function: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        summary = function.__doc__
        command = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=name != "lab")
        command.set_defaults(run=function)
        return command

    lab = add_command("lab", run_lab)
    lab.add_argument("directory", nargs="?", type=Path, help="for your notebooks (default: mnistlib-course)")
    lab.epilog = "Any options, such as --port 8890, --no-browser or --browser firefox, go to JupyterLab."

    train = add_command("train", train_network)
    recipes = "; ".join(f"{name} ({recipe.description})" for name, recipe in RECIPES.items())
    recipe_help = f"{recipes}. Default: quick".replace("%", "%%")
    train.add_argument("recipe", nargs="?", default="quick", choices=RECIPES, help=recipe_help)
    train.add_argument("--data", type=Path, help=f"{DATA_HELP} (default: MNIST's training images)")
    train.add_argument("--seed", type=int, default=0, help="the random seed (default: 0)")
    train.add_argument("--epochs", type=int, help="the epoch count (default: the recipe's)")
    train.add_argument(
        "--synthetic",
        action=argparse.BooleanOptionalAction,
        help="for the recipe best: add synthetic handwriting (default: only if the data is MNIST)",
    )
    train.add_argument("-o", "--output", type=Path, help="the file to write (default: RECIPE.npz)")
    train.add_argument("--force", action="store_true", help="replace the output if it exists")

    evaluate = add_command("evaluate", evaluate_network)
    evaluate.add_argument("data", nargs="?", type=Path, help=f"{DATA_HELP} (default: MNIST's test images)")

    predict = add_command("predict", predict_classes)
    predict.add_argument("inputs", nargs="+", type=Path, help=DATA_HELP)
    predict.add_argument(
        "--number", action="store_true", help="read a number of several digits in each image file"
    )

    show = add_command("show", show_images)
    show.add_argument("data", nargs="?", type=Path, help=f"{DATA_HELP} (default: MNIST)")
    show.add_argument("-i", "--index", type=int, default=0, help="the index of the first image (default: 0)")
    show.add_argument("-n", "--count", type=int, default=1, help="the number of images (default: 1)")

    for command in (evaluate, predict, show, *add_export_command(subparsers)):
        command.add_argument("--network", type=Path, help="a saved network (default: the pretrained one)")
    for command in (evaluate, predict):
        command.add_argument(
            "--no-check-input",
            dest="check_input",
            action="store_false",
            help="skip the check of the images' polarity, range, centring and orientation",
        )
    for command in (train, evaluate, predict, show):
        _add_data_options(command)
    return parser


def _add_data_options(command: argparse.ArgumentParser) -> None:
    add_option = command.add_argument_group("data options").add_argument
    boolean = argparse.BooleanOptionalAction
    add_option("--split", help="the part of the data, such as train or test")
    add_option("--classes", type=int, help="the class count; a label >= this is an error")
    add_option("--label-column", help="first, last, none, an index from 0, or a column's or array's name")
    add_option("--labels", type=Path, help="a separate labels file")
    add_option("--max-value", type=float, help="the value of a fully inked pixel, such as 16")
    add_option(
        "--normalise", action=boolean, help="crop, scale and centre (default: image files that need it)"
    )
    add_option("--transpose", action=boolean, help="whether images are stored column by column")
    add_option("--colour", action=boolean, help="keep colour (default: for a network trained on colour)")


def _join_option_values(arguments: list[str]) -> list[str]:
    """Rewrite `--browser firefox` as `--browser=firefox`, so that the value is not taken as the directory."""
    joined: list[str] = []
    for argument in arguments:
        previous = joined[-1] if joined else ""
        expects_value = (
            previous.startswith("--") and "=" not in previous and not JUPYTER_FLAG.fullmatch(previous)
        )
        if expects_value and not argument.startswith("-"):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def main(argv: list[str] | None = None) -> int:
    """Run a command. Returns the exit code: 0 success, 1 error, 130 interrupted (2 is a usage error)."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that its encoding cannot represent
    parser, arguments = build_parser(), sys.argv[1:] if argv is None else argv
    if arguments[:1] == ["lab"]:
        args, jupyter_options = parser.parse_known_args(_join_option_values(arguments))
        args.jupyter_options = jupyter_options
    else:
        args = parser.parse_args(arguments)
    try:
        if "network" in args:
            args.network = load_network(args.network) if args.network else pretrained()
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has exited; the flush at exit must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except MemoryError:
        print("mnistlib: out of memory; use fewer or smaller images", file=sys.stderr)
        return 1
    except (ValueError, OSError, ModuleNotFoundError, ExceptionGroup) as caught:
        for error in caught.exceptions if isinstance(caught, ExceptionGroup) else [caught]:
            print(f"mnistlib: {_escape_controls(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
