"""Temperature scaling (Guo et al., 2017): changes a classifier's confidence, and none of its predictions."""

from ..model.network import Network
from ..nn.layers import Dense


def scale_temperature(net: Network, temperature: float) -> None:
    """Divide the logits of `net` by `temperature`, in place. Below 1, that raises its confidence."""
    output_layer = net.layers[-1]
    if not 0 < temperature < float("inf"):
        raise ValueError(f"temperature must be a positive number, got {temperature!r}")
    if not isinstance(output_layer, Dense):
        raise ValueError(f"temperature scaling needs a Dense output layer, got {output_layer}")
    output_layer.weights.value /= temperature
    output_layer.biases.value /= temperature
