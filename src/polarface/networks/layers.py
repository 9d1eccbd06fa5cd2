"""An ONNX graph as ncnn's layers.

Only the operators of this project's networks are known, and only as those use them. Anything else
raises NotImplementedError. Options are numbered as in ncnn's operators.md.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from polarface.networks.onnx import Graph, Node, read_graph

INPUT = "input"
_MAGIC = 7767517
_FLOAT32_TAG, _INT8_TAG = np.array([[0], [0x000D4B38]], "<u4")
_ARITHMETIC = "Add", "Sub", "Mul", "Div"
_WEIGHTED = "Convolution", "ConvolutionDepthWise", "InnerProduct"
_ATTRIBUTES: dict[str, Any] = {
    "alpha": 1.0,
    "axis": 1,
    "beta": 1.0,
    "ceil_mode": 0,
    "coordinate_transformation_mode": "asymmetric",
    "dilations": [1, 1],
    "keepdims": 1,
    "mode": "nearest",
    "nearest_mode": "floor",
    "perm": [0, 2, 3, 1],
    "training_mode": 0,
    "transA": 0,
    "transB": 1,
}
"""The one value that is implemented of each."""
_READ_OR_HARMLESS = "cubic_coeff_a", "epsilon", "group", "momentum"
_SIDES = "kernel_shape", "pads", "strides"  # which must be equal every way


@dataclass
class Layer:
    kind: str
    options: dict[int, object] = field(default_factory=dict)
    weights: list[NDArray[Any]] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)


def read_layers(model: bytes) -> list[Layer]:
    """Return the layers of an ONNX file, each after those that it reads."""
    return _with_splits(_merged(_layers(read_graph(model))))


def serialise(layers: list[Layer]) -> tuple[str, bytes]:
    """Return the contents of ncnn's two files, .param and .bin."""
    lines = [str(_MAGIC), f"{len(layers)} {sum(len(layer.outputs) for layer in layers)}"]
    weights: list[NDArray[Any]] = []
    for number, layer in enumerate(layers):
        counts = len(layer.inputs), len(layer.outputs)
        options = (f"{key}={value}" for key, value in layer.options.items())
        words = layer.kind, number, *counts, *layer.inputs, *layer.outputs, *options
        lines.append(" ".join(map(str, words)))
        if layer.kind in _WEIGHTED:
            weights.append(_FLOAT32_TAG)
        weights += layer.weights
    stored = (
        np.ascontiguousarray(each, "<f4" if each.dtype.kind == "f" else None) for each in weights
    )
    return "\n".join(lines), b"".join(each.data for each in stored)


def with_int8_dense(layers: list[Layer]) -> list[Layer]:
    """Return the layers with each dense one in int8, which reads a quarter of the memory."""
    return [
        new
        for layer in layers
        for new in (_int8_dense(layer) if layer.kind == "InnerProduct" else [layer])
    ]


def _int8_dense(dense: Layer) -> list[Layer]:
    """Use Gemm, which scales each input itself. In InnerProduct, int8 is no faster."""
    (matrix, bias), (name,) = dense.weights, dense.outputs
    levels, scales = np.empty(matrix.shape, np.int8), np.empty(len(matrix))
    for number, row in enumerate(matrix):  # a row stays in the processor's cache
        scales[number] = scale = 127 / np.abs(row).max()
        levels[number] = np.rint(row * scale)
    rows, columns = matrix.shape
    # transB, constantA, constantC, the sizes M, N and K, a bias for each row, and int8
    options: dict[int, object] = {3: 1, 4: 1, 6: 1, 7: rows, 8: 1, 9: columns, 10: 1, 18: 2}
    weights = [_INT8_TAG, levels, _FLOAT32_TAG, bias, scales]
    return [
        Layer("Reshape", {0: columns, 1: 1}, [], dense.inputs, [f"{name}:row"]),
        Layer("Gemm", options, weights, [f"{name}:row"], [f"{name}:column"]),
        Layer("Flatten", {}, [], [f"{name}:column"], [name]),
    ]


def _layers(graph: Graph) -> list[Layer]:
    constants = dict(graph.constants)
    layers = [Layer("Input", outputs=[INPUT])]
    computed = {node.output for node in graph.nodes}
    if len({name for node in graph.nodes for name in node.inputs} - computed - set(constants)) != 1:
        raise NotImplementedError("a graph with other than one input")
    for node in graph.nodes:
        given = [constants[name] for name in node.inputs if name in constants]
        if len(given) == len(node.inputs):
            constants[node.output] = _constant(node, given)
            continue
        _check(node, [name in constants for name in node.inputs])
        layer = _layer(node, given)
        inputs = (name for name in node.inputs if name not in constants)
        layer.inputs = [name if name in computed else INPUT for name in inputs]
        layer.outputs = [node.output]
        if node.operator in _ARITHMETIC and given and given[0].size > 1:
            _expect(node, given[0].ndim == 4 and len(given[0]) == 1, "this operand's shape")
            shape = dict(enumerate(given[0].shape[:0:-1]))
            layer.inputs.append(f"{node.output}:operand")
            layers.append(Layer("MemoryData", {**shape}, given, outputs=layer.inputs[1:]))
        layers.append(layer)
    return layers


def _check(node: Node, constant: list[bool]) -> None:
    _expect(node, not constant[0], "a constant first input")
    for name, value in node.attributes.items():
        is_even = name in _SIDES and len(set(value)) == 1 and len(value) > 1
        known = is_even or name in _READ_OR_HARMLESS or value == _ATTRIBUTES.get(name)
        _expect(node, known, f"{name} = {value}")


def _expect(node: Node, condition: object, otherwise: str) -> None:
    if not condition:
        raise NotImplementedError(f"{node.operator} with {otherwise}")


def _constant(node: Node, given: list[NDArray[Any]]) -> NDArray[Any]:
    match node.operator, given:
        case "Constant", []:
            return node.attributes["value"]
        case "Reshape", [values, shape] if shape.all():
            return values.reshape(shape)
        case "DequantizeLinear", [levels, scales, zeros]:
            last = node.attributes.get("axis", 1) == levels.ndim - 1
            size = node.attributes.get("block_size", 0)
            _expect(node, last and size * scales.size == levels.size, "other than whole blocks")
            blocks = np.subtract(levels.reshape(scales.size, -1), zeros.reshape(-1, 1), dtype="f4")
            blocks *= scales.reshape(-1, 1)
            return blocks.reshape(levels.shape)
    raise NotImplementedError(f"{node.operator} of constants")


def _layer(node: Node, given: list[NDArray[Any]]) -> Layer:
    """Return the layer for a node whose constant inputs are `given`."""
    attributes = node.attributes
    stride, padding = attributes.get("strides", [1])[0], attributes.get("pads", [0])[0]
    match node.operator, given:
        case "Conv", [kernels, *bias]:
            _expect(node, kernels.ndim == 4 and kernels.shape[2] == kernels.shape[3], "this kernel")
            groups, count = attributes.get("group", 1), len(kernels)
            options = {0: count, 1: kernels.shape[-1], 3: stride, 4: padding, 5: 1, 6: kernels.size}
            kind = "ConvolutionDepthWise" if groups > 1 else "Convolution"
            return Layer(kind, options | {7: groups}, [kernels, *(bias or [np.zeros(count)])])
        case "Gemm", [matrix, bias] if "transB" in attributes and bias.shape == (len(matrix),):
            return Layer("InnerProduct", {0: len(matrix), 1: 1, 2: matrix.size}, [matrix, bias])
        case "BatchNormalization", [gain, bias, mean, variance]:
            gain = gain / np.sqrt(variance + attributes.get("epsilon", 1e-5))
            return Layer("Scale", {0: len(gain), 1: 1}, [gain, bias - gain * mean])
        case "PRelu", [slopes] if slopes.shape[-2:] == (1, 1):
            return Layer("PReLU", {0: slopes.size}, [slopes])
        case "Relu", []:
            return Layer("ReLU")
        case "Sigmoid" | "Flatten" | "Dropout", _:
            return Layer(node.operator)
        case "Sqrt", []:
            return Layer("UnaryOp", {0: 5})
        case "MaxPool", [] if not padding:
            return Layer("Pooling", {1: attributes["kernel_shape"][0], 2: stride, 5: 1})
        case "Resize", [_, zoom] if _is_whole_zoom(attributes, zoom):
            return Layer("Interp", {0: 1, 1: f"{zoom[2]:e}", 2: f"{zoom[3]:e}"})
        case "Transpose", [] if "perm" in attributes:  # channels last
            return Layer("Permute", {0: 3})
        case "Reshape", [shape] if shape[:-1].tolist() == [1, -1]:  # to rows
            return Layer("Reshape", {0: shape[-1], 1: -1})
        case "ReduceMean", [axes] if axes.tolist() == [1]:  # -23303 is option 3 as a list
            return Layer("Reduction", {0: 3, 1: 0, -23303: "1,0", 4: 1, 5: 1})
        case operator, _ if operator in _ARITHMETIC:
            scalar = {1: 1, 2: f"{given[0].item():.8e}"} if given and given[0].size == 1 else {}
            return Layer("BinaryOp", {0: _ARITHMETIC.index(operator), **scalar})
    raise NotImplementedError(f"{node.operator} with these inputs")


def _is_whole_zoom(attributes: dict[str, Any], zoom: NDArray[Any]) -> bool:
    stated = {"coordinate_transformation_mode", "nearest_mode"} <= attributes.keys()
    return stated and zoom[:2].tolist() == [1, 1] and not (zoom % 1).any()


def _merged(layers: list[Layer]) -> list[Layer]:
    """Fold each scaling and ReLU into the convolution before it, which saves a pass."""
    readers = Counter(name for layer in layers for name in layer.inputs)
    kept = layers[:1]
    for layer in layers[1:]:
        last = kept[-1]
        follows = layer.inputs == last.outputs and readers[layer.inputs[0]] == 1
        is_linear = last.kind.startswith("Convolution") and 9 not in last.options
        if not (follows and is_linear and layer.kind in ("Scale", "ReLU")):
            kept.append(layer)
            continue
        last.outputs = layer.outputs
        if layer.kind == "ReLU":
            last.options[9] = 1
        else:
            (kernels, bias), (gain, shift) = last.weights, layer.weights
            last.weights = [kernels * gain[:, None, None, None], bias * gain + shift]
    return kept


def _with_splits(layers: list[Layer]) -> list[Layer]:
    """Give each reader of an output its own name for it, as ncnn requires."""
    readers = Counter(name for layer in layers for name in layer.inputs)
    names: dict[str, list[str]] = {}
    split = []
    for layer in layers:
        layer.inputs = [names[name].pop() if name in names else name for name in layer.inputs]
        split.append(layer)
        if readers[output := layer.outputs[0]] > 1:
            names[output] = [f"{output}:{number}" for number in range(readers[output])]
            split.append(Layer("Split", inputs=[output], outputs=names[output].copy()))
    return split
