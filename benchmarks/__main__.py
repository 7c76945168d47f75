"""Measure every speed target, print Markdown tables, and plot docs/time-accuracy.png. Linux only.

python run.py --with torch --with jax --with scikit-learn python -m benchmarks [SECTION ...]
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from . import pad, speed, time_to_accuracy
from .report import Metric, print_summary


def time_test_command() -> list[Metric]:
    """The README's test command."""
    start_time = time.perf_counter()
    command = [sys.executable, "run.py", "pytest", "--nbval", "--quiet"]
    subprocess.run(command, cwd=Path(__file__).parents[1], stdout=sys.stderr, check=True)
    minutes = (time.perf_counter() - start_time) / 60
    return [Metric("`pytest --nbval`", minutes, " min", requirement=5, goal=3, is_upper_bound=True)]


SECTIONS = {
    "accuracy": time_to_accuracy.compare_libraries,
    "epochs": speed.compare_epochs,
    "recipes": speed.time_recipes,
    "inference": speed.compare_inference,
    "pad": pad.measure_pads,
    "tests": time_test_command,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__.splitlines()[0])
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)"
    )
    names = parser.parse_args().sections or list(SECTIONS)
    if unknown_names := set(names) - set(SECTIONS):
        parser.error(f"SECTION must be one of {', '.join(SECTIONS)}, got {', '.join(unknown_names)}")
    print_summary([metric for name in names for metric in SECTIONS[name]()])
