"""The course's exercises: checking a solution, and carrying it into later notebooks."""

from .checking import check, load_solutions, report_authors
from .expectation import expect

__all__ = ["check", "expect", "load_solutions", "report_authors"]
