"""A small graph with its right answer."""

from dataclasses import dataclass, field

import ml_dtypes
import numpy as np
import onnx
import onnx.parser
from onnx import helper, numpy_helper

FLOATS = [np.dtype(t) for t in (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)]
HALVES = FLOATS[:2]
OPSET = 24

Arrays = dict[str, np.ndarray]


@dataclass
class Variant:
    label: str
    nodes: str  # In ONNX's text syntax.
    inputs: Arrays
    outputs: Arrays
    constants: Arrays = field(default_factory=dict)
    ulps: int = 0
    functions: str = ""  # In the domain "local".
    opset: int = OPSET

    def model(self) -> onnx.ModelProto:
        def infos(arrays: Arrays) -> list[onnx.ValueInfoProto]:
            return [
                helper.make_tensor_value_info(name, number(x.dtype), x.shape)
                for name, x in arrays.items()
            ]

        header = f'<ir_version: 10, opset_import: ["" : {self.opset}, "local" : 1]>'
        model = onnx.parser.parse_model(f"{header} g () => () {{ {self.nodes} }} {self.functions}")
        model.graph.input.extend(infos(self.inputs))
        model.graph.output.extend(infos(self.outputs))
        model.graph.initializer.extend(
            numpy_helper.from_array(np.asarray(x), name) for name, x in self.constants.items()
        )
        onnx.checker.check_model(model)
        return model


def number(dtype: np.dtype) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def array(values: object, dtype: np.dtype) -> np.ndarray:
    return np.asarray(values).astype(dtype)


def noise(dtype: np.dtype, *shape: int, seed: int = 0) -> np.ndarray:
    """Values from -4 to 4 that use all of the type's precision."""
    return array(np.random.default_rng(seed).uniform(-4, 4, shape), dtype)


def whole(dtype: np.dtype, *shape: int, seed: int = 0) -> np.ndarray:
    """Small whole numbers, whose sums and products are exact in any order."""
    return array(np.random.default_rng(seed).integers(-3, 4, shape), dtype)
