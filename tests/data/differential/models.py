"""Turns a drawn node into a model."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
import onnx
from case import Value
from differential.draw import Draw
from differential.values import type_number
from onnx import helper, numpy_helper


def tensor_type(dtype: np.dtype, shape: Sequence[int | str] | None = None) -> onnx.TypeProto:
    return helper.make_tensor_type_proto(type_number(dtype), shape)


def _node(draw: Draw, present: list[bool]) -> onnx.NodeProto:
    def names(prefix: str, used: list[bool]) -> list[str]:
        listed = [f"{prefix}{i}" if is_used else "" for i, is_used in enumerate(used)]
        while listed and not listed[-1]:
            listed.pop()
        return listed

    node = helper.make_node(
        draw.op, names("x", present), names("y", draw.outputs), domain=draw.schema.domain
    )
    for name, value in draw.attributes.items():
        kind = int(draw.schema.attributes[name].type)
        node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
    return node


def build_model(
    draw: Draw, inputs: list[Value], form: Callable[[], str], opset: int = 0
) -> tuple[onnx.ModelProto, list[Value]]:
    """A model with untyped outputs, and the values to feed it.

    For each tensor, `form` chooses a "constant", or an input of "fixed" or "symbolic" shape.
    """
    infos, initializers, feeds = [], [], []
    present = [value is not None or i in draw.input_types for i, value in enumerate(inputs)]
    for i in np.flatnonzero(present):
        name, value = f"x{i}", inputs[i]
        chosen = "typed" if i in draw.input_types else form()
        if chosen == "constant":
            initializers.append(numpy_helper.from_array(value, name))
            continue
        if chosen == "typed":
            declared = draw.input_types[i]
        else:
            symbols = [f"{name}_{axis}" for axis in range(value.ndim)]
            declared = tensor_type(value.dtype, symbols if chosen == "symbolic" else value.shape)
        infos.append(helper.make_value_info(name, declared))
        feeds.append(value)
    node = _node(draw, present)
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
    if draw.op == "MultiHeadAttention" and draw.outputs[3]:  # Nothing else gives `qk` its type.
        outputs[-1].type.CopyFrom(tensor_type(inputs[0].dtype))
    graph = helper.make_graph([node], draw.op, infos, outputs, initializers)
    opsets = [
        helper.make_opsetid(*pair)
        for pair in ({"": 23} | {node.domain: opset or draw.opset}).items()
    ]
    ir_version = max(8, helper.find_min_ir_version_for(opsets, ignore_unknown=True))
    return helper.make_model(graph, opset_imports=opsets, ir_version=ir_version), feeds


def infer_outputs(draw: Draw) -> list[onnx.TypeProto]:
    """The outputs' types, with the shapes that ONNX infers from the inputs' values."""
    if draw.rules.infers == "nothing":
        return [tensor_type(draw.inputs[0].dtype)]
    if draw.rules.infers == "schema":
        asked = itertools.compress(draw.schema.outputs, draw.outputs)
        return [tensor_type(draw.type(output.type_str)) for output in asked]
    model, _ = build_model(draw, draw.inputs, lambda: "constant")
    inferred = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    types = [info.type for info in inferred.graph.output]
    for declared in types if draw.rules.infers == "types" else []:
        declared.tensor_type.ClearField("shape")
    return types


def declared_type(value: Value, inferred: onnx.TypeProto) -> onnx.TypeProto:
    """The type of an output, without a shape that could guide the runtime."""
    if isinstance(value, np.ndarray) and not inferred.HasField("optional_type"):
        return tensor_type(value.dtype)
    return inferred
