"""The `mnistlib export` command."""

import argparse
import shlex
from collections.abc import Callable
from pathlib import Path

from .extras import require_package
from .onnx_model import export_onnx

Handler = Callable[[argparse.Namespace], None]


def write_onnx_file(args: argparse.Namespace) -> None:
    """Write a network as an ONNX model."""
    if args.output.expanduser().is_file() and not args.force:
        raise ValueError(f"{args.output} already exists; choose another name, or add --force")
    export_onnx(args.network, args.output, overwrite=args.force)
    print(f"saved {args.output}")


def write_site(args: argparse.Namespace) -> None:
    """Write a static site on which a network reads drawings, in any browser."""
    from .site import export_site  # no other command needs the pad

    export_site(args.network, args.directory, args.runtime, overwrite=args.force)
    serve_command = f"python -m http.server --bind 127.0.0.1 --directory {shlex.quote(str(args.directory))}"
    print(f"saved {args.directory}. Copy it to any static host, or try it with: {serve_command}")


def write_assignments(args: argparse.Namespace) -> None:
    """Write the course as nbgrader assignments, and a package for students that has no solutions."""
    require_package("nbgrader", extra="assignments")
    from .assignments import export_assignments  # no other command needs the exercises

    course_directory = export_assignments(args.directory, args.course, hints=args.hints, overwrite=args.force)
    print(f"exported the course in {course_directory.resolve()}")
    print(f"saved {args.directory}. In it, run: nbgrader generate_assignment 01_loading_mnist")


def add_export_command(commands: argparse._SubParsersAction) -> tuple[argparse.ArgumentParser, ...]:
    """Add `export` to `commands`, with a subcommand for each format. Returns those that need `--network`."""
    summary = "Write a network as an ONNX model or a static site, or the course as assignments."
    export = commands.add_parser("export", help=summary, description=summary)
    formats = export.add_subparsers(title="formats", dest="format", required=True)

    def add_format(name: str, handler: Handler) -> argparse.ArgumentParser:
        parser = formats.add_parser(name, help=handler.__doc__, description=handler.__doc__)
        parser.set_defaults(run=handler)
        return parser

    onnx = add_format("onnx", write_onnx_file)
    onnx.add_argument("output", type=Path, help="the file to write, such as digits.onnx")

    site = add_format("site", write_site)
    site.add_argument("directory", type=Path, help="the directory to write")
    site.add_argument(
        "--runtime",
        type=Path,
        help="a directory with the archives of Pyodide and NumPy (default: download them with npm and pip)",
    )

    assignments = add_format("assignments", write_assignments)
    assignments.add_argument("directory", type=Path, help="the course directory to write")
    assignments.add_argument(
        "--course",
        type=Path,
        help="your own copy of the course (default: this directory if it is one, or else the shipped course)",
    )
    assignments.add_argument("--hints", action="store_true", help="keep the hint below each exercise")

    for parser in formats.choices.values():
        parser.add_argument("--force", action="store_true", help="replace output files that exist")
    return onnx, site
