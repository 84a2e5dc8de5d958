"""The cases of tests/cases, which come from faults reported against other runtimes."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx.parser
from case import DataSet, Tolerance, input_infos, write_case

CASES = Path(__file__).resolve().parents[2] / "cases"


def _tensor(description: dict[str, Any]) -> np.ndarray:
    # NumPy reads the numbers that JSON can only hold as text: "NaN", "-0" and large integers.
    dtype = object if description["type"] == "string" else description["type"]
    return np.array(description["data"], object).astype(dtype).reshape(description["dims"])


def write(folder: Path) -> None:
    for source in CASES.iterdir():
        model = onnx.parser.parse_model((source / "model.onnxtxt").read_text())
        case = json.loads((source / "case.json").read_text())
        inputs = [_tensor(case["inputs"][info.name]) for info in input_infos(model)]
        outputs = [_tensor(case["outputs"][info.name]) for info in model.graph.output]
        tolerance = Tolerance(
            **{key: case[key] for key in Tolerance.__annotations__ if key in case}
        )
        write_case(folder / source.name, model, [DataSet(inputs, outputs)], tolerance)
