"""Sequences, optionals and control flow."""

import numpy as np
import onnx
import onnx.parser
from differential.draw import Draw, draws
from differential.models import tensor_type
from differential.values import Specials, type_number
from onnx import TensorProto, helper

COPIES = {"exact": True, "specials": Specials.ALL, "widens": False}


def _sequence(d: Draw, shapes: list[list[int]]) -> np.dtype:
    dtype = d.type("S")
    d.types["T"] = dtype
    declared = helper.make_sequence_type_proto(tensor_type(dtype))
    d.typed_input([d.tensor(dtype, shape) for shape in shapes], declared)
    return dtype


def _body(text: str, dtype: np.dtype) -> onnx.GraphProto:
    name = TensorProto.DataType.Name(type_number(dtype)).lower()
    return onnx.parser.parse_graph(text.replace("$", name))


def _arithmetic_type(d: Draw) -> np.dtype:
    d.types["V"] = np.dtype(d.pick(np.float32, np.float64, np.int32, np.int64))
    return d.types["V"]


@draws("SequenceEmpty", **COPIES)
def sequence_empty(d: Draw) -> None:
    d.maybe(dtype=type_number(d.type("S")))


@draws("SequenceConstruct", **COPIES)
def sequence_construct(d: Draw) -> None:
    for _ in range(d.integer(1, 4)):
        d.input(d.shape())


@draws("SequenceAt SequenceErase SequenceInsert SequenceLength", **COPIES, judge="onnxruntime")
def sequence_position(d: Draw) -> None:
    count = d.integer(d.op in ("SequenceAt", "SequenceErase"), 4)
    _sequence(d, [d.shape(0, 2) for _ in range(count)])
    if d.op == "SequenceInsert":
        d.input(d.shape(0, 2))
        d.maybe_given(d.integer(-count, count))
    elif d.op == "SequenceAt" or (d.op == "SequenceErase" and d.chance(0.7)):
        d.given(d.integer(-count, count - 1))


@draws("ConcatFromSequence", **COPIES, judge="onnxruntime")
def concat_from_sequence(d: Draw) -> None:
    d.maybe(new_axis=d.flag())
    stacks = d.get("new_axis")
    shape = d.shape(1 - stacks, 3)
    d.set(axis=d.axis(len(shape) + stacks))
    shapes = [list(shape) for _ in range(d.integer(1, 4))]
    for item in [] if stacks else shapes:
        item[d.get("axis")] = d.integer(0, 4)
    _sequence(d, shapes)


@draws("SplitToSequence", **COPIES)
def split_to_sequence(d: Draw) -> None:
    shape = d.shape(1)
    d.maybe(axis=d.axis(len(shape)), keepdims=d.flag())
    sizes = d.integers(1, 4, d.integer(1, 3))
    shape[d.get("axis")] = sum(sizes)
    d.input(shape)
    d.maybe_given(d.pick(sizes, d.integer(1, 5)))


@draws("SequenceMap", **COPIES)
def sequence_map(d: Draw) -> None:
    d.types["S"] = dtype = _arithmetic_type(d)
    shapes = [d.shape(0, 2) for _ in range(d.integer(0, 3))]
    _sequence(d, shapes)
    _sequence(d, shapes) if d.chance() else d.input([])
    text = "body ($[] a, $[] b) => ($[] c, int64[] n) { c = Sub (a, b) n = Shape (a) }"
    d.set(body=_body(text, dtype))
    d.outputs = [True, True]


@draws("Optional OptionalHasElement OptionalGetElement", **COPIES, judge="onnxruntime")
def optional(d: Draw) -> None:
    dtype = d.type("O")
    value, declared = d.tensor(dtype, d.shape()), tensor_type(dtype)
    if d.chance(0.4):
        value, declared = [value], helper.make_sequence_type_proto(declared)
    is_empty = d.op != "OptionalGetElement" and d.chance(0.4)
    if d.op == "Optional":
        d.set(type=declared) if is_empty else d.typed_input(value, declared)
    elif d.version >= 18 and not is_empty and d.chance():
        d.typed_input(value, declared)
    else:
        d.typed_input(None if is_empty else value, helper.make_optional_type_proto(declared))
    d.expected = [not is_empty if d.op == "OptionalHasElement" else None if is_empty else value]


@draws("If", **COPIES)
def if_branches(d: Draw) -> None:
    dtype = d.type("V", lambda dtype: d.opset >= 9 or dtype.kind == "f")
    d.input(d.pick([], [1]))
    shape = d.shape()
    for branch in ("then_branch", "else_branch"):
        value = d.tensor(dtype, d.shape() if d.version >= 11 else shape)
        node = helper.make_node("Constant", [], [branch], value=onnx.numpy_helper.from_array(value))
        info = helper.make_value_info(branch, tensor_type(dtype))
        d.set(**{branch: helper.make_graph([node], branch, [], [info])})


@draws("Loop", **COPIES, judge="onnxruntime")
def loop(d: Draw) -> None:
    dtype = _arithmetic_type(d)
    d.given(d.integer(0, 5))
    d.maybe_given(d.chance(0.9))
    shape = d.input(d.shape(0, 2)).shape
    stops = d.opset >= 9 and d.inputs[1] is not None
    state = "$" + str(list(shape)) * bool(shape)
    text = f"""body (int64 i, bool go, {state} a) => (bool more, {state} b, {state} c) {{
        last = Constant <value = float {{{d.integer(0, 4)}}}> ()
        step = Cast <to = 1> (i)
        more = {"Less (step, last)" if stops else "Identity (go)"}
        b = Add (a, x2)
        c = Mul (a, b)
    }}"""
    d.set(body=_body(text, dtype))
    d.outputs = [True, True]


@draws("Scan", **COPIES, judge="onnxruntime")
def scan(d: Draw) -> None:
    dtype = _arithmetic_type(d)
    shape, steps = d.shape(1, 2, empty=False), d.integer(1, 4)
    d.set(num_scan_inputs=2)
    d.maybe(directions=d.integers(0, 1, 2), scan_input_directions=d.integers(0, 1, 2))
    d.maybe(scan_input_axes=[d.axis(len(shape) + 1) for _ in range(2)])
    d.maybe(scan_output_axes=[d.axis(len(shape) + 1)], scan_output_directions=[d.flag()])
    batch = [d.integer(1, 3)] * (d.version == 8)
    if batch:
        d.maybe_input(batch, (1, steps))
    d.input(batch + shape)
    for axis in d.get("scan_input_axes", [0, 0]):
        d.input(batch + np.insert(shape, axis % (len(shape) + 1), steps).tolist())
    text = "body ($[] s, $[] a, $[] b) => ($[] t, $[] c) { t = Add (s, a) c = Sub (t, b) }"
    d.set(body=_body(text, dtype))
    d.outputs = [True, True]
