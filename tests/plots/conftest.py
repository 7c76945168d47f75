import matplotlib.pyplot as plt
import pytest


@pytest.fixture(autouse=True)
def check_and_close_figures():
    """Every figure that a test creates must render, be opaque and fit a notebook's width."""
    plt.switch_backend("agg")
    yield
    figures = [plt.figure(number) for number in plt.get_fignums()]
    try:
        for figure in figures:
            figure.draw_without_rendering()
            assert figure.get_facecolor() == (1, 1, 1, 1)
            assert figure.get_figwidth() <= 9
    finally:
        plt.close("all")
