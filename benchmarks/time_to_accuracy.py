"""The training time that each library needs to reach a target accuracy, and its plot."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from mnistlib import plots

from .report import Metric, print_header, print_row
from .settings import DENSE_ADAM, DENSE_MUON, DENSE_SKLEARN, PUBLISHED, QUICK, QUICK_ADAM, Settings
from .timing import LIBRARIES, choose_thread_count, time_interleaved
from .worker import run_in_new_process, time_training

SEED_COUNT = 5
MIN_CURVE_POINT_COUNT, MAX_EPOCHS = 2, 6

Curve = list[dict[str, Any]]  # for each epoch count: "run", "seconds" and "accuracy"


class Method(NamedTuple):
    """One library's way to train a network."""

    library: str
    name: str
    settings: Settings


# In each task, mnistlib is first.
CNN_METHODS = [
    Method("mnistlib", "`quick`", QUICK),
    Method("PyTorch", "the published recipe", PUBLISHED),
    Method("PyTorch", "`quick`'s layers, Muon", QUICK),
    Method("PyTorch", "`quick`'s layers, Adam", QUICK_ADAM),
    Method("JAX", "`quick`'s layers, Muon", QUICK),
]
DENSE_METHODS = [
    Method("mnistlib", "Muon", DENSE_MUON),
    Method("PyTorch", "Muon", DENSE_MUON),
    Method("PyTorch", "Adam", DENSE_ADAM),
    Method("JAX", "Muon", DENSE_MUON),
    Method("scikit-learn", "Adam", DENSE_SKLEARN),
]


def compare_libraries() -> list[Metric]:
    """Print the time to 99% with a CNN and to 98% with a dense network, and plot the curves."""
    ax = plots.axes("training time (seconds)", "test accuracy, mean of five seeds", size=(8, 4.5))
    print_header("Target", "Library", "Method", "Epochs", "Threads", "Test accuracy", "Seconds", "Ratio")
    _, published, *same_layers = compare_methods("CNN", 0.99, CNN_METHODS, ax, "s--")
    _, pytorch_muon, pytorch_adam, _, scikit_learn = compare_methods("Dense", 0.98, DENSE_METHODS, ax, "o-")
    save_plot(ax)
    return [
        Metric("`quick` to 99%, against the published PyTorch recipe", published, "x", requirement=4, goal=6),
        Metric(
            "The same, against PyTorch or JAX on its layers", min(same_layers), "x", requirement=1.5, goal=2
        ),
        Metric(
            "A dense network to 98%, against PyTorch",
            min(pytorch_muon, pytorch_adam),
            "x",
            requirement=2,
            goal=4,
        ),
        Metric("The same, against scikit-learn", scikit_learn, "x", requirement=2, goal=4),
    ]


def compare_methods(task: str, target: float, methods: list[Method], ax: Axes, style: str) -> list[float]:
    """Print and plot each method. Returns each one's time to `target`, over that of the first."""
    curves = [measure_curve(method, target) for method in methods]
    results = [select_result(method, curve, target) for method, curve in zip(methods, curves, strict=True)]
    times = time_interleaved([result["run"] for result in results], seed_count=3)
    for method, curve, result, seconds in zip(methods, curves, results, times, strict=True):
        result["seconds"], (_, settings, threads) = seconds, result["run"]
        cells = f"{result['accuracy']:.2%}", f"{seconds:.2f}", f"{seconds / times[0]:.2f}"
        print_row(f"{task}, {target:.0%}", *method[:2], settings.epochs, threads or "default", *cells)
        plot_curve(ax, method, curve, style)
    return [seconds / times[0] for seconds in times]


def select_result(method: Method, curve: Curve, target: float) -> dict[str, Any]:
    """The first result to reach `target`; for the published recipe, its published single epoch."""
    if method.settings == PUBLISHED:  # its mean is so near 99% that a narrow miss would double its time
        return curve[0]
    return next(result for result in curve if result["accuracy"] >= target)


def measure_curve(method: Method, target: float) -> Curve:
    """A result for 1, 2, ... epochs, until the mean accuracy has reached `target`."""
    threads = choose_thread_count(method.library, method.settings)
    curve: Curve = []
    for epochs in range(1, MAX_EPOCHS + 1):
        settings = replace(method.settings, epochs=epochs)
        result = run_in_new_process(time_training, method.library, settings, SEED_COUNT, threads=threads)
        curve.append(result | {"run": (method.library, settings, threads)})
        best_accuracy = max(point["accuracy"] for point in curve)
        if best_accuracy >= target and len(curve) >= MIN_CURVE_POINT_COUNT:
            return curve
    raise RuntimeError(f"{method} reached {best_accuracy:.2%} in {MAX_EPOCHS} epochs, not {target:.0%}")


def plot_curve(ax: Axes, method: Method, curve: Curve, style: str) -> None:
    """Plot the error rate against time, in the library's colour."""
    points = [(result["seconds"], 1 - result["accuracy"]) for result in curve]
    colour = f"C{LIBRARIES.index(method.library)}"
    ax.loglog(*zip(*points, strict=True), style, color=colour, label=method.library)
    if method.library == "PyTorch":
        text = "published" if method.settings == PUBLISHED else method.settings.optimizer
        ax.annotate(text, points[-1], xytext=(3, 6), textcoords="offset points", fontsize=8)


def save_plot(ax: Axes) -> None:
    """Finish the axes of time against accuracy, and write them to the docs."""
    error_rates, seconds = [0.007, 0.01, 0.015, 0.02, 0.03, 0.04], [0.25, 0.5, 1, 2, 5, 10]
    ax.set_yticks(error_rates, [f"{1 - error_rate:.1%}" for error_rate in error_rates])
    ax.set_xticks(seconds, map(str, seconds))
    ax.minorticks_off()
    ax.invert_yaxis()
    ax.grid(axis="y", alpha=0.3)
    lines = {line.get_label(): line for line in ax.lines}
    ax.legend(lines.values(), lines, title="squares: CNN\ncircles: dense", loc="lower right")
    ax.figure.savefig(Path(__file__).parents[1] / "docs" / "time-accuracy.png", dpi=110)
