"""Builds an ONNX model's bytes. Importing the onnx package for this would add half a second to the start."""

import struct
from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

IR_VERSION, OPSET = 8, 18
ELEMENT_TYPES = {torch.float32: 1, torch.int32: 6, torch.int64: 7, torch.bool: 9, torch.float64: 11}
# The name of a value in the graph, a tensor, or integers such as a shape.
Operand = str | Tensor | int | list[int]


class Graph:
    def __init__(self) -> None:
        # The tensors that depend on an input. Any other is a constant.
        self.names = WeakIdKeyDictionary()
        self._numbers = count()
        self._nodes: list[bytes] = []
        self._constants: dict[bytes, str] = {}

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        return self.ops(kind, 1, *operands, **attributes)[0]

    def ops(self, kind: str, outputs: int, *operands: Operand, **attributes: Any) -> list[str]:
        names = [f"v{next(self._numbers)}" for _ in range(outputs)]
        self._add_node(kind, [*map(self.name, operands)], names, attributes)
        return names

    def name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        if isinstance(operand, Tensor) and operand in self.names:
            return self.names[operand]
        tensor = operand if isinstance(operand, Tensor) else torch.tensor(operand, dtype=torch.int64)
        values = np.asarray(tensor.detach().numpy(), order="C")
        constant = _TENSOR(
            dims=values.shape, data_type=ELEMENT_TYPES[tensor.dtype], raw_data=values.tobytes()
        )
        return self._constants.setdefault(constant, f"c{len(self._constants)}")

    def cast(self, value: Tensor | float, dtype: torch.dtype) -> str:
        if not isinstance(value, Tensor) or value not in self.names:
            return self.name(torch.as_tensor(value, dtype=dtype))
        return self.name(value) if value.dtype == dtype else self.op("Cast", value, to=ELEMENT_TYPES[dtype])

    def finish(self, inputs: Mapping[str, Tensor], outputs: Mapping[str, Tensor]) -> bytes:
        for name, tensor in outputs.items():
            self._add_node("Identity", [self.name(tensor)], [name], {})
        graph = _GRAPH(
            node=self._nodes,
            name="dcc",
            initializer=[constant + _TENSOR(name=name) for constant, name in self._constants.items()],
            input=[_declared(*item) for item in inputs.items()],
            output=[_declared(*item) for item in outputs.items()],
        )
        return _MODEL(ir_version=IR_VERSION, graph=graph, opset_import=_OPSET(version=OPSET))

    def _add_node(self, kind: str, inputs: list[str], outputs: list[str], attributes: dict[str, Any]) -> None:
        listed = [_attribute(*item) for item in attributes.items()]
        self._nodes.append(_NODE(input=inputs, output=outputs, op_type=kind, attribute=listed))


class _Message:
    """A protocol buffer message, by its fields' numbers in onnx.proto."""

    def __init__(self, **numbers: int) -> None:
        self._numbers = numbers

    def __call__(self, **fields: Any) -> bytes:
        return b"".join(
            _field(self._numbers[name], item)
            for name, value in fields.items()
            for item in (value if isinstance(value, list | tuple) else [value])
        )


_MODEL = _Message(ir_version=1, graph=7, opset_import=8)
_OPSET = _Message(version=2)
_GRAPH = _Message(node=1, name=2, initializer=5, input=11, output=12)
_NODE = _Message(input=1, output=2, op_type=4, attribute=5)
_ATTRIBUTE = _Message(name=1, f=2, i=3, s=4, ints=8, type=20)
_TENSOR = _Message(dims=1, data_type=2, name=8, raw_data=9)
_VALUE_INFO = _Message(name=1, type=2)
_TYPE = _Message(tensor_type=1)
_TENSOR_TYPE = _Message(elem_type=1, shape=2)
_SHAPE = _Message(dim=1)
_DIMENSION = _Message(dim_value=1)
_ATTRIBUTE_KINDS = {float: ("f", 1), int: ("i", 2), bool: ("i", 2), str: ("s", 3), list: ("ints", 7)}
_VARINT, _SIZED, _FIXED32 = 0, 2, 5


def _attribute(name: str, value: Any) -> bytes:
    field, kind = _ATTRIBUTE_KINDS[type(value)]
    return _ATTRIBUTE(name=name, type=kind, **{field: value})


def _declared(name: str, tensor: Tensor) -> bytes:
    shape = _SHAPE(dim=[_DIMENSION(dim_value=size) for size in tensor.shape])
    kind = _TYPE(tensor_type=_TENSOR_TYPE(elem_type=ELEMENT_TYPES[tensor.dtype], shape=shape))
    return _VALUE_INFO(name=name, type=kind)


def _field(number: int, value: float | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3 | _VARINT) + _varint(value % 2**64)
    if isinstance(value, float):
        return _varint(number << 3 | _FIXED32) + struct.pack("<f", value)
    content = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | _SIZED) + _varint(len(content)) + content


def _varint(value: int) -> bytes:
    """Seven bits a byte, the lowest first; the eighth says that more follow."""
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
