"""Markdown tables, and the targets that the figures are compared with."""

from typing import NamedTuple


class Figure(NamedTuple):
    """A measured `value`, with the bounds that it must meet and that it aims for."""

    name: str
    value: float
    unit: str
    must: float
    aim: float | None = None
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


def print_summary(figures: list[Figure]) -> None:
    """Print each figure beside its targets."""
    print_header("Work", "Measured", "Must", "Aim")
    for figure in figures:
        value = f"{figure.value:.0f}" if figure.value >= 100 else f"{figure.value:.2f}"
        print_row(figure.name, value + figure.unit, *map(figure.describe_bound, [figure.must, figure.aim]))
