"""ONNX's light models: well-known image networks whose weights are constants."""

import json
from pathlib import Path

import onnx
from case import DataSet, Tolerance, input_infos, write_case
from onnx import numpy_helper
from onnx.backend.test.loader import DATA_DIR
from onnx.backend.test.runner import Runner


def write(folder: Path) -> None:
    for description in Path(DATA_DIR, "real").glob("*/data.json"):
        test = json.loads(description.read_text())
        stem = Path(DATA_DIR, "light", f"light_{test['model_name']}")
        model = onnx.load(f"{stem}.onnx")
        inputs = [Runner.generate_dummy_data(info) for info in input_infos(model)]
        output = numpy_helper.to_array(onnx.load_tensor(f"{stem}_output_0.pb"))
        tolerance = Tolerance(rtol=test["rtol"], atol=test["atol"])
        write_case(folder / test["model_name"], model, [DataSet(inputs, [output])], tolerance)
