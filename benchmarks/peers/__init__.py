"""The same training runs in PyTorch, JAX and scikit-learn.

Each module's `prepare(data, settings)` converts the data, and returns `train(seed)`, which returns
`predict(images)`. Only `train` is timed.
"""
