"""The checker of the course's exercises, which are defined in `exercises/` beside the notebooks."""

from .checking import check, load_solutions, report_authors
from .definition import exercise, sample_arrays
from .expectation import expect

__all__ = ["check", "exercise", "expect", "load_solutions", "report_authors", "sample_arrays"]
