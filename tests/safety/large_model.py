"""Writes model.onnx with 2.4 GB of external weights. Each MatMul rotates its input by one."""

import struct
import sys
from pathlib import Path

import onnx
from onnx import TensorProto, helper

WIDTH = 8192
LAYERS = 9
LAYER_BYTES = WIDTH * WIDTH * 4


def weight(layer: int) -> TensorProto:
    tensor = TensorProto(name=f"w{layer}", data_type=TensorProto.FLOAT, dims=[WIDTH, WIDTH])
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")
    tensor.external_data.add(key="offset", value=str(layer * LAYER_BYTES))
    return tensor


def main(folder: Path) -> None:
    with open(folder / "weights.bin", "wb") as file:
        file.truncate(LAYERS * LAYER_BYTES)
        for row in range(LAYERS * WIDTH):
            file.seek((row * WIDTH + (row + 1) % WIDTH) * 4)
            file.write(struct.pack("<f", 1))
    nodes = [helper.make_node("MatMul", [f"x{i}", f"w{i}"], [f"x{i + 1}"]) for i in range(LAYERS)]
    first, last = (
        helper.make_tensor_value_info(f"x{i}", TensorProto.FLOAT, [1, WIDTH]) for i in (0, LAYERS)
    )
    graph = helper.make_graph(nodes, "large", [first], [last], [weight(i) for i in range(LAYERS)])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)])
    onnx.save(model, folder / "model.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
