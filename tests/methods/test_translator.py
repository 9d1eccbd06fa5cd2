"""The translator gives OpenCV's result for a graph, or refuses it."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from test_networks import check_against_opencv

from polarface.networks.layers import read_layers

CONSTANTS = {
    "one": np.float32(1),
    "row": np.arange(8, dtype="f4"),
    "kernel": np.random.default_rng(0).random((2, 2, 3, 3), "f4"),
    "oblong": np.ones((2, 2, 1, 3), "f4"),
    "rows": np.int64([2]),
    "shape": np.int64([1, 4, 4, 8]),
}


def graph(operator, inputs, **attributes):
    node = helper.make_node(operator, inputs.split(), ["y"], **attributes)
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 2, 8, 8])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    used = [numpy_helper.from_array(v, k) for k, v in CONSTANTS.items() if k in node.input]
    whole = helper.make_graph([node], "one node", [x], [y], used)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", 18)]).SerializeToString()


@pytest.mark.parametrize(
    ("operator", "inputs", "attributes"),
    [
        ("Sub", "one x", {}),
        ("Div", "one x", {}),
        ("Add", "x row", {}),
        ("Add", "x second", {}),
        ("Conv", "x kernel", {"dilations": [2, 2]}),
        ("Conv", "x kernel", {"pads": [0, 0, 1, 1]}),
        ("Conv", "x kernel", {"strides": [1, 2]}),
        ("Conv", "x kernel", {"auto_pad": "SAME_UPPER"}),
        ("Conv", "x oblong", {}),
        ("MaxPool", "x", {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1]}),
        ("MaxPool", "x", {"kernel_shape": [3, 3], "ceil_mode": 1}),
        ("PRelu", "x row", {}),
        ("Transpose", "x", {}),
        ("Transpose", "x", {"perm": [0, 1, 3, 2]}),
        ("ReduceMean", "x rows", {}),
        ("Reshape", "x shape", {}),
        ("Flatten", "x", {"axis": 2}),
        ("Tanh", "x", {}),
    ],
)
def test_what_is_not_implemented_is_refused(operator, inputs, attributes):
    with pytest.raises(NotImplementedError):
        read_layers(graph(operator, inputs, **attributes))


@pytest.mark.parametrize(
    ("operator", "inputs", "attributes"),
    [
        ("Sub", "x one", {}),
        ("Conv", "x kernel", {"kernel_shape": [3, 3]}),
        ("Conv", "x kernel", {"kernel_shape": [3, 3], "pads": [2] * 4, "strides": [2, 2]}),
        ("MaxPool", "x", {"kernel_shape": [3, 3]}),
    ],
)
def test_the_rest_is_right(operator, inputs, attributes):
    check_against_opencv(graph(operator, inputs, **attributes), (2, 8, 8), 1)
