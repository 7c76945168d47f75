"""A Network as an ONNX model.

Our images are (batch, height, width, channels), and ONNX's are (batch, channels, height, width).
The graph uses ONNX's order throughout, and transposes back to ours before it flattens, because the
rows of the next Dense layer's weights are in our order.
"""

import importlib.metadata
import json
import math
from typing import Any

import numpy as np

from ..data.class_names import get_class_names
from ..model.file_format import validate_finite
from ..model.network import Network
from ..nn.activations import LeakyReLU, ReLU, Sigmoid, Tanh
from ..nn.base import Layer, has_custom_layers
from ..nn.batchnorm import EPSILON, BatchNorm
from ..nn.convolution import Conv2D, MaxPool
from ..nn.layers import Dense, Dropout, Flatten
from ..nn.sequential import Residual, Sequential
from ..runtime.chunked_forward import run_inference
from ..runtime.files import PathLike, atomic_write
from .extras import require_package

OPSET_VERSION = 17  # old enough for most runtimes
ACTIVATION_OPERATORS: dict[type[Layer], str] = {ReLU: "Relu", Sigmoid: "Sigmoid", Tanh: "Tanh"}

# The operator, its further inputs, and its attributes. The first input is the previous node's output.
# A further one is a constant array, or the integer n for the output from n nodes before that.
Node = tuple[str, list[np.ndarray | int], dict[str, Any]]


def export_onnx(net: Network, path: PathLike, *, overwrite: bool = True) -> None:
    """Write `net`, in inference mode, to the ONNX file `path`. It takes a batch of any size n.

    The input "images" is float32 (n, channels, height, width), from 0 to 1. The output "probabilities"
    is (n, classes), and the metadata "class_names" is a JSON list. A network that was trained on an
    ArrayDataset has the input "features" instead; if it does not classify, its output is "outputs".
    """
    require_package("onnx", extra="onnx")
    if not isinstance(net, Network):
        raise ValueError(f"net must be a Network, got {type(net).__name__}")
    validate_finite(net.get_state_dict())
    for index, layer in enumerate(net.layers):
        if has_custom_layers(layer):
            raise ValueError(f"layer {index}, {layer}, is a custom layer; only built-in ones export to ONNX")
    if net.takes_features and net.is_classifier is None:
        raise ValueError(
            "the network's file did not record whether its outputs are logits or values; set "
            "net.is_classifier to True or False, and save it again"
        )
    content = _build_model(net).SerializeToString()
    with atomic_write(path, overwrite=overwrite) as file:
        file.write(content)


def _build_model(net: Network) -> Any:
    from onnx import TensorProto, checker, helper, numpy_helper

    input_name, input_shape, nodes = _convert_input(net)
    nodes += _convert_layers(net.layers, np.zeros((1, *net.input_shape), net.parameters.dtype))
    is_classifier = net.is_classifier is not False
    if is_classifier:
        nodes.append(("Softmax", [], {"axis": 1}))

    names = [input_name, *(f"{operator}_{index}" for index, (operator, _, _) in enumerate(nodes))]
    names[-1] = "probabilities" if is_classifier else "outputs"
    onnx_nodes, initializers = [], []
    for index, (operator, operands, attributes) in enumerate(nodes):
        inputs, output = [names[index]], names[index + 1]
        for operand in operands:
            if isinstance(operand, int):
                inputs.append(names[index - operand])
            else:
                inputs.append(f"{output}.{len(inputs)}")
                constant = operand.astype(np.float32) if operand.dtype.kind == "f" else operand
                initializers.append(numpy_helper.from_array(constant, inputs[-1]))
        onnx_nodes.append(helper.make_node(operator, inputs, [output], name=output, **attributes))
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
    if net.image_shape and len(net.image_shape) == 3:  # colour images, for a network of flat rows
        flatten: Node = ("Reshape", [np.array([-1, *shape], np.int64)], {})
        return "images", (3, *net.image_shape[:2]), [_move_channels_last(4), flatten]
    size = math.prod(shape)
    side = math.isqrt(size)
    image_shape = shape if len(shape) == 2 else (side, side) if side**2 == size else (1, size)
    nodes: list[Node] = [("Reshape", [np.array([-1, *shape], np.int64)], {})]
    if len(shape) > 1:
        nodes.append(_move_channels_first(len(shape) + 1))
    return "images", (1, *image_shape), nodes


def _convert_layers(layers: list[Layer], x: np.ndarray) -> list[Node]:
    """Return the nodes for built-in `layers`, given an example of their input."""
    nodes: list[Node] = []
    for layer in layers:
        nodes += _convert_layer(layer, x)
        x = run_inference(layer, x)
    return nodes


def _convert_layer(layer: Layer, x: np.ndarray) -> list[Node]:
    ndim = x.ndim
    match layer:
        case Residual():
            branch = _convert_layers(layer.layers, x)
            return [*branch, ("Add", [len(branch)], {})]
        case Sequential():
            return _convert_layers(layer.layers, x)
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
            arrays = layer.scales.value, layer.biases.value, layer.mean, layer.variance
            return [("BatchNormalization", [*arrays], {"epsilon": EPSILON})]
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
