"""The training step and loop, their history and metrics, and the named recipes."""
