"""A Network as an ONNX model.

Our images are (batch, height, width, channels), and ONNX's are (batch, channels, height, width).
The graph uses ONNX's order throughout, and transposes back to ours before it flattens, because the
rows of the next Dense layer's weights are in our order.
"""

import copy
import importlib.metadata
import json
import math
from typing import Any

import numpy as np

from ..data.class_names import get_class_names
from ..model.file_format import is_built_in, validate_finite
from ..model.network import Network
from ..nn.activations import LeakyReLU, ReLU, Sigmoid, Tanh
from ..nn.base import Layer
from ..nn.batchnorm import EPSILON, BatchNorm
from ..nn.convolution import Conv2D, MaxPool
from ..nn.layers import Dense, Dropout, Flatten
from ..runtime.files import PathLike, atomic_write
from .extras import require_package

OPSET_VERSION = 17  # old enough for most runtimes
ACTIVATION_OPERATORS: dict[type[Layer], str] = {ReLU: "Relu", Sigmoid: "Sigmoid", Tanh: "Tanh"}

Node = tuple[str, list[np.ndarray], dict[str, Any]]  # the operator, its constant inputs, and its attributes


def export_onnx(net: Network, path: PathLike, *, overwrite: bool = True) -> None:
    """Write `net`, in inference mode, to the ONNX file `path`. It takes a batch of any size n.

    The input "images" is float32 (n, channels, height, width), from 0 to 1. The output "probabilities"
    is (n, classes), and the metadata "class_names" is a JSON list. A network that was trained on an
    ArrayDataset has the input "features" instead; if it does not classify, its output is "outputs".
    """
    require_package("onnx", extra="onnx")
    if not isinstance(net, Network):
        raise ValueError(f"net must be a Network, got {type(net).__name__}")
    validate_finite(net)
    content = _build_model(net).SerializeToString()
    with atomic_write(path, overwrite=overwrite) as file:
        file.write(content)


def _build_model(net: Network) -> Any:
    from onnx import TensorProto, checker, helper, numpy_helper

    input_name, input_shape, nodes = _convert_input(net)
    x = np.zeros((1, *net.input_shape), net.parameters.dtype)
    for index, layer in enumerate(net.layers):
        if not is_built_in(layer):
            raise ValueError(f"layer {index}, {layer}, is a custom layer; only built-in ones export to ONNX")
        nodes += _convert_layer(layer, x.ndim)
        x = copy.copy(layer).forward(x, False)
    is_classifier = not net.takes_features or net.classes > 1
    if is_classifier:
        nodes.append(("Softmax", [], {"axis": 1}))

    names = [input_name, *(f"{operator}_{index}" for index, (operator, _, _) in enumerate(nodes))]
    names[-1] = "probabilities" if is_classifier else "outputs"
    onnx_nodes, initializers = [], []
    for source, target, (operator, arrays, attributes) in zip(names, names[1:], nodes, strict=False):
        tensors = [
            numpy_helper.from_array(a.astype(np.float32) if a.dtype.kind == "f" else a, f"{target}.{index}")
            for index, a in enumerate(arrays)
        ]
        inputs = [source, *(tensor.name for tensor in tensors)]
        onnx_nodes.append(helper.make_node(operator, inputs, [target], name=target, **attributes))
        initializers += tensors
    graph = helper.make_graph(
        onnx_nodes,
        "mnistlib",
        [helper.make_tensor_value_info(names[0], TensorProto.FLOAT, ["n", *input_shape])],
        [helper.make_tensor_value_info(names[-1], TensorProto.FLOAT, ["n", net.classes])],
        initializers,
    )
    model = helper.make_model_gen_version(  # with the oldest IR version that has this opset
        graph,
        opset_imports=[helper.make_opsetid("", OPSET_VERSION)],
        producer_name="mnistlib",
        producer_version=importlib.metadata.version("mnistlib"),
    )
    if is_classifier:
        class_names = get_class_names(net.class_names, net.classes)
        helper.set_model_props(model, {"class_names": json.dumps(class_names)})
    checker.check_model(model, full_check=True)
    return model


def _convert_input(net: Network) -> tuple[str, tuple[int, ...], list[Node]]:
    """Return the input's name, its shape without the batch axis, and the nodes before the first layer."""
    shape = net.input_shape
    if net.takes_features:
        return "features", shape, [_move_channels_first(len(shape) + 1)] if len(shape) > 1 else []
    if len(shape) == 3:
        return "images", (shape[2], *shape[:2]), []
    size = math.prod(shape)
    side = math.isqrt(size)
    image_shape = shape if len(shape) == 2 else (side, side) if side**2 == size else (1, size)
    nodes: list[Node] = [("Reshape", [np.array([-1, *shape], np.int64)], {})]
    if len(shape) > 1:
        nodes.append(_move_channels_first(len(shape) + 1))
    return "images", (1, *image_shape), nodes


def _convert_layer(layer: Layer, ndim: int) -> list[Node]:
    """Return the nodes for a built-in `layer` whose input has `ndim` axes."""
    match layer:
        case Dense() if ndim == 2:
            return [("Gemm", [layer.weights.value, layer.biases.value], {})]
        case Dense():  # on an image, it mixes the channels of each pixel
            product: list[Node] = [("MatMul", [layer.weights.value], {}), ("Add", [layer.biases.value], {})]
            return [_move_channels_last(ndim), *product, _move_channels_first(ndim)]
        case Conv2D():
            kernels = layer.weights.value.transpose(3, 2, 0, 1)  # (out_channels, in_channels, height, width)
            geometry = {"strides": [layer.stride] * 2, "pads": [layer.padding] * 4}
            return [("Conv", [kernels, layer.biases.value], geometry)]
        case MaxPool():
            size = [layer.kernel_size] * 2
            return [("MaxPool", [], {"kernel_shape": size, "strides": size})]
        case BatchNorm():
            arrays = [layer.scales.value, layer.biases.value, layer.mean, layer.variance]
            return [("BatchNormalization", arrays, {"epsilon": EPSILON})]
        case Flatten():
            return [_move_channels_last(ndim), ("Flatten", [], {})] if ndim > 2 else []
        case Dropout():  # the identity, in inference mode
            return []
        case LeakyReLU():
            return [("LeakyRelu", [], {"alpha": float(layer.negative_slope)})]
    return [(ACTIVATION_OPERATORS[type(layer)], [], {})]


def _move_channels_first(ndim: int) -> Node:
    return "Transpose", [], {"perm": [0, ndim - 1, *range(1, ndim - 1)]}


def _move_channels_last(ndim: int) -> Node:
    return "Transpose", [], {"perm": [0, *range(2, ndim), 1]}
