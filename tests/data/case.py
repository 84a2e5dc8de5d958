"""Writes one case in the folder layout of ONNX's backend tests. docs/testing.md describes it."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypedDict

import numpy as np
import onnx
from google.protobuf.message import Message
from onnx import helper, numpy_helper

# A tensor, a sequence, a map from keys to floats, or an empty optional.
Value: TypeAlias = np.ndarray | list["Value"] | dict[int | str, float] | None


class DataSet(NamedTuple):
    inputs: Sequence[Value]
    outputs: Sequence[Value]


class Tolerance(TypedDict, total=False):
    ulps: int
    rtol: float
    atol: float
    peak_rtol: float
    shapes_only: bool


def input_infos(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """The inputs that a caller must feed."""
    defaults = {initializer.name for initializer in model.graph.initializer}
    return [info for info in model.graph.input if info.name not in defaults]


def _encode(value: Value, declared: onnx.TypeProto) -> Message:
    match declared.WhichOneof("value"):
        case "sequence_type":
            element = declared.sequence_type.elem_type
            items = [_encode(item, element) for item in value]
            if element.HasField("map_type"):
                return onnx.SequenceProto(elem_type=onnx.SequenceProto.MAP, map_values=items)
            return onnx.SequenceProto(elem_type=onnx.SequenceProto.TENSOR, tensor_values=items)
        case "map_type":
            entry = declared.map_type.value_type
            dtype = helper.tensor_dtype_to_np_dtype(entry.tensor_type.elem_type)
            values = _encode(
                [np.array(item, dtype) for item in value.values()],
                helper.make_sequence_type_proto(entry),
            )
            key_type = declared.map_type.key_type
            keys = [key.encode() if isinstance(key, str) else key for key in value]
            return helper.make_map("", key_type, keys, values)
        case "optional_type":
            if value is None:
                return onnx.OptionalProto()
            content = _encode(value, declared.optional_type.elem_type)
            if isinstance(content, onnx.SequenceProto):
                return onnx.OptionalProto(
                    elem_type=onnx.OptionalProto.SEQUENCE, sequence_value=content
                )
            return onnx.OptionalProto(elem_type=onnx.OptionalProto.TENSOR, tensor_value=content)
        case _:
            return numpy_helper.from_array(np.asarray(value))


def write_case(
    folder: Path, model: onnx.ModelProto, data_sets: Iterable[DataSet], tolerance: Tolerance
) -> None:
    folder.mkdir()
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    (folder / "data.json").write_text(json.dumps(tolerance))
    for number, data_set in enumerate(data_sets):
        place = folder / f"test_data_set_{number}"
        place.mkdir()
        for role, values, infos in (
            ("input", data_set.inputs, input_infos(model)),
            ("output", data_set.outputs, model.graph.output),
        ):
            for index, (value, info) in enumerate(zip(values, infos, strict=True)):
                encoded = _encode(value, info.type).SerializeToString()
                (place / f"{role}_{index}.pb").write_bytes(encoded)
