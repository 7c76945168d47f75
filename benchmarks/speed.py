"""The time of an epoch, of inference and of the recipes."""

import subprocess
import sys

import numpy as np

from .report import Metric, print_header, print_row
from .settings import Settings
from .timing import CORE_COUNT, LIBRARIES, ROUND_COUNT, choose_thread_count, time_interleaved
from .worker import run_in_new_process, time_inference, time_training

# By batch size: the (requirement, goal) against PyTorch, and against scikit-learn.
EPOCH_TARGETS = {32: [(2, 3), (2, 4)], 200: [(1, 2), (1.5, 2)]}


def compare_epochs() -> list[Metric]:
    """One epoch of plain SGD, idle and beside a process that keeps one core busy."""
    columns = [f"{name}, ratio" for name in [*LIBRARIES[1:], "mnistlib beside a busy core"]]
    print_header("Batch size", "mnistlib, seconds", *columns)
    metrics = []
    for batch_size, (pytorch_targets, scikit_learn_targets) in EPOCH_TARGETS.items():
        settings = Settings("784-128-64-10", "SGD", 0.1, batch_size, include_compile_time=False)
        runs = [(library, settings, choose_thread_count(library, settings)) for library in LIBRARIES]
        seconds = time_interleaved(runs, seed_count=3)
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy_process:
            try:
                seconds += time_interleaved(runs[:1], seed_count=3)
            finally:
                busy_process.kill()
        pytorch, _, scikit_learn, bare, busy = ratios = [other / seconds[0] for other in seconds[1:]]
        print_row(batch_size, f"{seconds[0]:.3f}", *(f"{ratio:.2f}" for ratio in ratios))
        metrics += [
            Metric(f"One epoch at batch size {batch_size}, against PyTorch", pytorch, "x", *pytorch_targets),
            Metric("The same, against scikit-learn", scikit_learn, "x", *scikit_learn_targets),
            Metric("The same, against a bare NumPy loop", bare, "x", requirement=0.9, goal=1.2),
            Metric("Its time beside a busy core, over idle", busy, "x", requirement=1.5, is_upper_bound=True),
        ]
    return metrics


def compare_inference() -> list[Metric]:
    """`pretrained()` on one image and on many."""
    peers = ["PyTorch", "ONNX Runtime"]
    runs = [("mnistlib", None), *((peer, threads) for peer in peers for threads in (1, CORE_COUNT))]
    print_header("Images", "mnistlib, milliseconds", *(f"{name}, ratio" for name in peers))
    for image_count in (1, 10_000):
        rounds = [
            [run_in_new_process(time_inference, name, image_count, threads=threads) for name, threads in runs]
            for _ in range(ROUND_COUNT)
        ]
        if np.ptp([result["accuracy"] for result in rounds[0]]) > 0.001:
            raise RuntimeError(f"{runs} do not all compute the same network: {rounds[0]}")
        seconds = np.median([[result["seconds"] for result in results] for results in rounds], axis=0)
        ratios = seconds[1:].reshape(len(peers), -1).min(axis=1) / seconds[0]
        print_row(f"{image_count:,}", f"{1000 * seconds[0]:.4g}", *(f"{ratio:.2f}" for ratio in ratios))
    return [Metric("`pretrained()` on 10,000 images, against PyTorch", ratios[0], "x", requirement=1)]


def time_recipes() -> list[Metric]:
    """The other recipes, with seed 0."""
    print_header("Recipe", "Seconds", "Test accuracy", "Peak MB")
    for name in ["one-pass", "decay", "best"]:
        result = run_in_new_process(time_training, "mnistlib", name, 1)
        cells = f"{result['seconds']:.2f}", f"{result['accuracy']:.2%}", f"{result['megabytes']:.0f}"
        print_row(f"`{name}`", *cells)
    minutes = result["seconds"] / 60
    return [
        Metric(
            "`best`, synthetic data included", minutes, " min", requirement=15, goal=8, is_upper_bound=True
        )
    ]
