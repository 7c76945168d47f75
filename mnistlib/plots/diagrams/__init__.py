"""The course's diagrams. Each function creates a figure, and computes the numbers that it shows."""

from .convolution import draw_im2col, draw_pooling, draw_receptive_fields, draw_sliding_window
from .dense import draw_matrix_product, draw_network, draw_neuron
from .gradients import draw_computational_graph, draw_loss_surface

__all__ = [
    "draw_computational_graph",
    "draw_im2col",
    "draw_loss_surface",
    "draw_matrix_product",
    "draw_network",
    "draw_neuron",
    "draw_pooling",
    "draw_receptive_fields",
    "draw_sliding_window",
]
