"""Writes the project's own test models, with their inputs as default values, into a folder."""

import argparse
from pathlib import Path

import onnx

SUITES = ("reported", "related", "differential")
LARGEST_SEED = 6000


def with_inputs(case: Path) -> onnx.ModelProto:
    model = onnx.load(case / "model.onnx")
    model.ir_version = max(model.ir_version, 4)
    stored = {tensor.name for tensor in model.graph.initializer}
    fed = [value for value in model.graph.input if value.name not in stored]
    for index, value in enumerate(fed):
        path = case / "test_data_set_0" / f"input_{index}.pb"
        if value.type.HasField("tensor_type") and path.exists():
            model.graph.initializer.append(onnx.load_tensor(path))
            model.graph.initializer[-1].name = value.name
            value.type.tensor_type.ClearField("shape")
    # Any type and shape may then come out.
    for value in model.graph.output:
        value.ClearField("type")
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    for suite in SUITES:
        for path in sorted((arguments.cases / suite).glob("*/model.onnx")):
            seed = with_inputs(path.parent).SerializeToString()
            if len(seed) <= LARGEST_SEED:
                (arguments.output / f"{suite}-{path.parent.name}").write_bytes(seed)


if __name__ == "__main__":
    main()
