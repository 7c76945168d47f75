"""Markdown tables, and the targets that the metrics are compared with."""

from typing import NamedTuple


class Metric(NamedTuple):
    """A measured `value`, with a mandatory bound (`requirement`) and an optional stricter one (`goal`)."""

    name: str
    value: float
    unit: str
    requirement: float
    goal: float | None = None
    is_upper_bound: bool = False

    def describe_bound(self, bound: float | None) -> str:
        """`bound`, and whether `value` meets it."""
        if bound is None:
            return ""
        is_met = self.value <= bound if self.is_upper_bound else self.value >= bound
        return f"{'≤' if self.is_upper_bound else '≥'} {bound:g}{self.unit}: {'met' if is_met else 'missed'}"


def print_header(*columns: str) -> None:
    """Start a Markdown table."""
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def print_row(*cells: object) -> None:
    """Add a row to a Markdown table."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_summary(metrics: list[Metric]) -> None:
    """Print each metric beside its targets."""
    print_header("Work", "Measured", "Must", "Aim")
    for metric in metrics:
        value = f"{metric.value:.0f}" if metric.value >= 100 else f"{metric.value:.2f}"
        print_row(
            metric.name, value + metric.unit, *map(metric.describe_bound, [metric.requirement, metric.goal])
        )
