"""Timings and accuracy measurements. docs/figures.md holds their results."""
