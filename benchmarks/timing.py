"""Timing training runs fairly: each library in its own process, at its best thread count, in turns."""

import os

import numpy as np

from .settings import Settings
from .worker import run_in_new_process, time_training

Run = tuple[str, Settings, int | None]  # library, settings, threads
CORE_COUNT = len(os.sched_getaffinity(0))
ROUND_COUNT = 3
LIBRARIES = ["mnistlib", "PyTorch", "JAX", "scikit-learn", "bare NumPy"]


def choose_thread_count(library: str, settings: Settings) -> int | None:
    """The faster of one core and all cores, for a peer. mnistlib always runs with its defaults."""
    if library == "mnistlib":
        return None
    return min({1, CORE_COUNT}, key=lambda threads: time_run((library, settings, threads), seed_count=1))


def time_interleaved(runs: list[Run], seed_count: int) -> list[float]:
    """Each run's median time. The runs are interleaved, so that a change in load affects all equally."""
    rounds = [[time_run(run, seed_count) for run in runs] for _ in range(ROUND_COUNT)]
    return np.median(rounds, axis=0).tolist()


def time_run(run: Run, seed_count: int) -> float:
    """The median time of a few seeds."""
    library, settings, threads = run
    return run_in_new_process(time_training, library, settings, seed_count, threads=threads)["seconds"]
