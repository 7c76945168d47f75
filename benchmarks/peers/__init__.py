"""The same training runs in PyTorch, JAX, scikit-learn and bare NumPy.

Each module's `prepare(data, settings)` converts the data, and returns `train(seed)`, which returns
`predict(images)`. Only `train` is timed.
"""
