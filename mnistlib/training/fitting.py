"""`fit`: the training loop run to its end, with a history and a progress bar."""

import sys
from collections.abc import Generator
from contextlib import closing
from typing import Any

from ..model.network import Network
from ..nn.optimizers import Optimizer
from ..runtime.parallel import limit_blas_threads
from .batches import AnyDataset
from .history import History, Step
from .loop import train_steps

PROGRESS_DELAY_SECONDS = 0.5  # a shorter run shows no bar


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C or Jupyter's Stop button ended training. `network` is usable, and `history` is its record."""

    def __init__(self, network: Network, history: History) -> None:
        super().__init__(network, history)
        self.network, self.history = network, history

    def __str__(self) -> str:
        return (
            f"training stopped after {len(self.history.losses):,} steps; for the result so far, run "
            "`net, history = ml.get_interrupted_run()`"
        )


_interrupted_runs: list[tuple[Network, History]] = []  # at most one: Jupyter keeps only the latest exception


def get_interrupted_run() -> tuple[Network, History]:
    """The network and the history of the latest `fit` or recipe that was interrupted."""
    if not _interrupted_runs:
        raise ValueError("no training has been interrupted since Python started")
    return _interrupted_runs[0]


@limit_blas_threads()  # once for the run, which is cheaper than once for each step
def fit(
    net: Network,
    data: AnyDataset,
    epochs: int = 1,
    batch_size: int = 32,
    optimizer: Optimizer | None = None,
    *,
    progress: bool = True,
    **options: Any,
) -> History:
    """Train `net` in place. `options` are those of `train_steps`, and `progress` shows a progress bar.

    An interrupt raises TrainingInterrupted, and `net` keeps what it has learned.
    """
    history = History()
    steps = train_steps(net, data, epochs, batch_size, optimizer, **options)
    try:
        with closing(steps), closing(_show_progress(steps) if progress else steps) as shown_steps:
            for step in shown_steps:
                history.record(step)
    except KeyboardInterrupt:
        history.interrupted = True
        _interrupted_runs[:] = [(net, history)]
        raise TrainingInterrupted(net, history) from None
    return history


def _show_progress(steps: Generator[Step, None, None]) -> Generator[Step, None, None]:
    from tqdm import tqdm

    # The bar is text, because a closed widget shows an error after a page reload. Jupyter shows stderr
    # in red, so a kernel uses stdout. Elsewhere, disable=None hides the bar unless stderr is a terminal.
    options: dict[str, Any] = {"file": sys.stdout} if "ipykernel" in sys.modules else {"disable": None}
    first_step = next(steps)
    yield first_step
    with tqdm(
        desc="training",
        total=first_step.total,
        initial=1,
        unit="step",
        leave=False,
        delay=PROGRESS_DELAY_SECONDS,
        **options,
    ) as bar:
        for step in steps:
            yield step
            if step.epoch:
                bar.set_postfix_str(f"loss {step.epoch.loss:.3g}", refresh=False)
            bar.update()
