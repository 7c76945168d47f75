"""The maths: arrays in, arrays out.

Throughout, `d_something` is the gradient of the loss with respect to `something`, and has its shape.
Read layers, activations, losses, sequential and optimizers first. The training step that uses them
is first in training/loop.py.
"""
