"""A small graph whose expected outputs come from ONNX Runtime."""

import inspect
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import numpy as np
import onnx
import onnx.parser
from case import DataSet, Tolerance, write_case
from onnx import helper, numpy_helper
from oracles import run_onnxruntime

Arrays = dict[str, np.ndarray]


@dataclass
class Judged:
    label: str
    nodes: str  # In ONNX's text syntax. The outputs are the values whose names start with "y".
    inputs: Arrays
    constants: Arrays = field(default_factory=dict)
    opset: int = 21
    scalars: tuple[str, ...] = ()  # Inputs that are declared so, whatever is fed.
    tolerance: Tolerance = field(default_factory=lambda: Tolerance(rtol=2e-5, peak_rtol=2e-6))

    def write(self, folder: Path) -> None:
        imports = f'"" : {self.opset}, "com.microsoft" : 1'
        if "ai.onnx.ml" in self.nodes:
            imports += f', "ai.onnx.ml" : {5 if "TreeEnsemble " in self.nodes else 3}'
        header = f"<ir_version: 10, opset_import: [{imports}]>"
        model = onnx.parser.parse_model(f"{header} g () => () {{ {self.nodes} }}")
        graph = model.graph
        for name, x in self.inputs.items():
            graph.input.append(_info(name, x, () if name in self.scalars else x.shape))
        for name, x in self.constants.items():
            graph.initializer.append(numpy_helper.from_array(np.asarray(x), name))
        names = [name for node in graph.node for name in node.output if name.startswith("y")]
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
        inputs = list(self.inputs.values())
        outputs = run_onnxruntime(model, inputs)
        for info, y in zip(graph.output, outputs, strict=True):
            info.CopyFrom(_info(info.name, y, y.shape))
        write_case(folder, model, [DataSet(inputs, outputs)], self.tolerance)


def _info(name: str, x: np.ndarray, shape: tuple[int, ...]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), shape)


def noise(*shape: int, seed: int = 0, dtype: type = np.float32) -> np.ndarray:
    """From -1 to 1, and the same on every machine."""
    return (np.random.default_rng(seed).integers(-(2**40), 2**40, shape) / 2**40).astype(dtype)


def write_all(module: ModuleType, folder: Path) -> None:
    """Each of the module's generators is one rule, and yields its variants."""
    for name, rule in inspect.getmembers(module, inspect.isgeneratorfunction):
        for variant in rule():
            variant.write(folder / f"{name}-{variant.label}".replace("_", "-"))
