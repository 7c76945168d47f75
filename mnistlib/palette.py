"""The colours of every figure and widget. Each is legible on both a white and a dark background."""

PALETTE = {
    "blue": "#1679c4",
    "orange": "#d26c00",
    "green": "#00996f",
    "purple": "#b862b0",
    "red": "#c9372c",
    "light blue": "#56b4e9",
    "grey": "#76808d",
    "indigo": "#6f5ae0",
    "olive": "#93b524",
    "brown": "#9c6b4a",
}


def get_colour(index: int) -> str:
    """The colour of series `index`. The palette repeats."""
    return list(PALETTE.values())[index % len(PALETTE)]
