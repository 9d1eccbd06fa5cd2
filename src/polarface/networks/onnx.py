"""The graph of an ONNX file.

Importing the `onnx` package takes longer than naming a face, so the few fields needed are read
here. Their numbers are those of onnx.proto.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_DTYPES = {1: "<f4", 3: "i1", 7: "<i8"}


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    output: str
    attributes: dict[str, Any]


class Graph(NamedTuple):
    nodes: list[Node]
    """Each comes after those that it reads."""
    constants: dict[str, NDArray[Any]]


def read_graph(model: bytes) -> Graph:
    """Return the graph of a trusted file."""
    graph = _fields(_fields(memoryview(model))[7][0])
    constants = {_text(tensor[8][0]): _array(tensor) for tensor in map(_fields, graph[5])}
    return Graph([_node(_fields(node)) for node in graph[1]], constants)


def input_name(model: bytes) -> str:
    """Return the name of a trusted file's first input. Older files list their weights as inputs."""
    graph = _fields(_fields(memoryview(model))[7][0])
    constants = {_text(_fields(tensor)[8][0]) for tensor in graph[5]}
    inputs = (_text(_fields(each)[1][0]) for each in graph[11])
    return next((name for name in inputs if name not in constants), "")


def _node(node: dict[int, list[Any]]) -> Node:
    attributes = {_text(each[1][0]): _attribute(each) for each in map(_fields, node[5])}
    if len(node[2]) != 1:
        raise NotImplementedError(f"{_text(node[4][0])} with several outputs")
    return Node(_text(node[4][0]), list(map(_text, node[1])), _text(node[2][0]), attributes)


def _attribute(attribute: dict[int, list[Any]]) -> object:
    match attribute[20][0]:
        case 1:
            return np.frombuffer(attribute[2][0], "<f4").item()
        case 2:
            return attribute[3][0]
        case 3:
            return _text(attribute[4][0])
        case 4:
            return _array(_fields(attribute[5][0]))
        case _:
            return attribute[8]


def _array(tensor: dict[int, list[Any]]) -> NDArray[Any]:
    dtype = _DTYPES[tensor[2][0]]
    if content := tensor[9] or tensor[4]:  # raw bytes and packed floats are laid out alike
        return np.frombuffer(content[0], dtype).reshape(tensor[1])
    integers = [number for packed in tensor[5] + tensor[7] for number in _varints(packed)]
    return np.array(integers, np.uint64).astype(dtype).reshape(tensor[1])


def _fields(message: memoryview) -> dict[int, list[Any]]:
    """Return a protobuf message's values, as numbers or bytes, by field number."""
    fields: dict[int, list[Any]] = defaultdict(list)
    while message:
        key, message = _varint(message)
        field, kind = divmod(key, 8)
        number, message = (4, message) if kind == 5 else _varint(message)
        if kind == 0:
            fields[field].append(number)
        else:
            fields[field].append(message[:number])
            message = message[number:]
    return fields


def _varints(packed: memoryview) -> Iterator[int]:
    while packed:
        number, packed = _varint(packed)
        yield number


def _varint(content: memoryview) -> tuple[int, memoryview]:
    """Return the first number, and what follows it."""
    if (first := content[0]) < 128:
        return first, content[1:]
    higher, rest = _varint(content[1:])
    return 128 * higher + first - 128, rest


def _text(content: memoryview) -> str:
    return str(content, "utf-8")
