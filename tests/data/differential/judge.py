"""Finds what a drawn node should give, from onnx.reference and onnxruntime."""

import copy
import itertools
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import NamedTuple

import numpy as np
import onnx
from case import Tolerance, Value
from differential.draw import Draw
from differential.models import build_model, infer_outputs
from differential.values import HALVES, is_float
from onnx import helper
from oracles import run_onnxruntime, run_reference

# Each allows a few roundings, relative to the element and to the tensor's largest.
PRECISIONS = {"bfloat16": 2e-2, "float16": 3e-3, "float32": 2e-5, "float64": 1e-11}


class Verdict(NamedTuple):
    oracle: str
    outputs: list[Value]
    tolerance: Tolerance


class Unjudged(Exception):
    """No oracle can run a node that a draw depends on."""


class _Apart:
    """Runs onnxruntime in another process, since unusual operands can crash it."""

    def __init__(self) -> None:
        self.pool = ProcessPoolExecutor(1)

    def __call__(self, model: onnx.ModelProto, inputs: list[Value]) -> list[Value]:
        try:
            return self.pool.submit(run_onnxruntime, model, inputs).result()
        except BrokenProcessPool:
            self.pool = ProcessPoolExecutor(1)
            raise


ORACLES = {"reference": run_reference, "onnxruntime": _Apart()}


def _tensors(values: list[Value]) -> Iterator[np.ndarray]:
    for value in values:
        if isinstance(value, list):
            yield from _tensors(value)
        elif isinstance(value, np.ndarray):
            yield value


def _tolerance(draw: Draw, outputs: list[Value], coarsest: str = "float64") -> Tolerance:
    floats = [x for x in _tensors(draw.inputs) if is_float(x.dtype)]
    is_open = not draw.rules.defines_nonfinite and not all(np.isfinite(x).all() for x in floats)
    if draw.shapes_only or is_open:
        return Tolerance(shapes_only=True)
    if draw.rules.exact:
        return Tolerance(ulps=0)
    names = {x.dtype.name for x in _tensors(draw.inputs + outputs)} | {
        coarsest,
        draw.rules.coarsest,
    }
    if draw.schema.domain == "ai.onnx.ml":  # Its attributes and most of its outputs are float32.
        names.add("float32")
    precision = max(PRECISIONS.get(name, 0) for name in names)
    if draw.rules.specials.name == "ALL":  # Elementwise, so each element is held to its own size.
        return Tolerance(rtol=precision, atol=precision / 20)
    return Tolerance(peak_rtol=precision, atol=precision)


def fixed_shape(declared: onnx.TypeProto) -> tuple[int, ...] | None:
    dims = declared.tensor_type.shape.dim
    is_known = declared.tensor_type.HasField("shape") and all(d.HasField("dim_value") for d in dims)
    return tuple(dim.dim_value for dim in dims) if is_known else None


def _dtype(declared: onnx.TypeProto) -> np.dtype:
    return helper.tensor_dtype_to_np_dtype(declared.tensor_type.elem_type)


def _conformed(value: Value, declared: onnx.TypeProto) -> Value:
    """An oracle's value in the output's type. Raises if ONNX infers another shape."""
    if declared.HasField("optional_type"):
        return None if value is None else _conformed(value, declared.optional_type.elem_type)
    if declared.HasField("sequence_type"):
        return [_conformed(item, declared.sequence_type.elem_type) for item in value]
    if isinstance(value, dict):
        return value
    array = np.asarray(value)
    if fixed_shape(declared) not in (None, array.shape):
        raise ValueError(f"gave the shape {array.shape}, but ONNX infers {fixed_shape(declared)}")
    if array.dtype == np.object_:
        array = np.where(array == 0, "", array)  # NumPy pads strings with the number.
    return array.astype(_dtype(declared)) if declared.tensor_type.elem_type else array


def _stand_ins(draw: Draw, oracle: str) -> Iterator[tuple[list[Value], str]]:
    """Inputs in types that an oracle may know, best first, each with the precision that remains."""

    def converted(sources: tuple, target: type) -> list[Value]:
        return [x if x is None or x.dtype not in sources else x.astype(target) for x in draw.inputs]

    if not draw.rules.widens or draw.input_types:
        yield draw.inputs, "float64"
        return
    if oracle == "reference" and not draw.rules.exact:
        if draw.rules.as_float and draw.schema.domain:  # Or else it would truncate the scores.
            yield converted((draw.inputs[0].dtype,), np.float64), "float64"
        yield converted((*HALVES, np.float32), np.float64), "float64"
    yield converted(HALVES, np.float32), "float64"
    if not draw.rules.exact:
        yield converted((*HALVES, np.float64), np.float32), "float32"
    if draw.rules.as_float and draw.inputs[0].dtype.kind not in "Oc":
        yield converted((draw.inputs[0].dtype,), np.float32), "float32"


def _ask(draw: Draw, oracle: str, types: list[onnx.TypeProto]) -> Verdict | str:
    """The oracle's verdict, or why it has none."""
    opsets = [draw.opset, max(draw.version, 0 if draw.schema.domain else 7), draw.rules.like_opset]
    reason = ""
    for (inputs, coarsest), opset in itertools.product(
        _stand_ins(draw, oracle), dict.fromkeys(filter(None, opsets))
    ):
        try:
            results = ORACLES[oracle](*build_model(draw, inputs, lambda: "fixed", opset))
            outputs = [_conformed(*pair) for pair in zip(results, types, strict=True)]
        except Exception as error:  # An oracle's gaps show as errors of any kind.
            reason = reason or f"{oracle}: {error}"
            continue
        return Verdict(oracle, outputs, _tolerance(draw, outputs, coarsest))
    return reason


def _placeholders(types: list[onnx.TypeProto]) -> list[Value] | None:
    shapes = [fixed_shape(declared) for declared in types]
    if None in shapes:
        return None
    dtypes = map(_dtype, types)
    return [
        np.full(s, "" if t == np.object_ else 0, t) for s, t in zip(shapes, dtypes, strict=True)
    ]


def verdicts(draw: Draw, types: list[onnx.TypeProto]) -> Iterator[Verdict | str]:
    """Each oracle's verdict or excuse, from the most trusted to the least."""
    placeholders = _placeholders(types)
    if draw.expected is not None:
        outputs = [_conformed(*pair) for pair in zip(draw.expected, types, strict=True)]
        yield Verdict("contract", outputs, _tolerance(draw, outputs))
    elif placeholders and (draw.shapes_only or not any(x.size for x in placeholders)):
        yield Verdict("shape inference", placeholders, _tolerance(draw, placeholders))
    for oracle in sorted(ORACLES, key=lambda name: name != draw.rules.judge):
        yield _ask(draw, oracle, types)
    if placeholders:
        yield Verdict("shape inference alone", placeholders, Tolerance(shapes_only=True))


def best_verdict(draw: Draw, types: list[onnx.TypeProto]) -> Verdict | None:
    return next((answer for answer in verdicts(draw, types) if isinstance(answer, Verdict)), None)


def outputs_as(draw: Draw, operator: str, inputs: list[Value], **attributes: object) -> list[Value]:
    """What a node like the drawn one gives. It serves to judge what the oracles lack."""
    twin = copy.copy(draw)
    twin.op, twin.inputs, twin.attributes = operator, inputs, draw.attributes | attributes
    twin.expected = None
    verdict = best_verdict(twin, infer_outputs(twin))
    if not verdict:
        raise Unjudged
    if verdict.oracle == "onnxruntime":
        draw.amend(coarsest="float32")
    draw.shapes_only |= verdict.tolerance.get("shapes_only", False)
    return verdict.outputs
