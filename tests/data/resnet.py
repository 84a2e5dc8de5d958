"""Builds ResNet-50 v1.5 from microsoft/resnet-50's weights, as PyTorch's exporter lays it out."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

BLOCKS_IN_STAGE = (3, 4, 6, 3)
EPSILON = np.float32(1e-5)


class _Builder:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []

    def constant(self, name: str, value: np.ndarray) -> str:
        self.initializers.append(numpy_helper.from_array(value, name))
        return name

    def node(self, op_type: str, *inputs: str, **attributes: object) -> str:
        name = f"{op_type}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [name], name, **attributes))
        return name

    def convolution(self, x: str, layer: str, stride: int = 1) -> str:
        """A Conv with the layer's BatchNorm folded in, by exactly rounded operations only."""
        gain, shift, mean, variance = (
            self.weights[f"{layer}.normalization.{part}"]
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + EPSILON)
        kernel = self.weights[f"{layer}.convolution.weight"] * scale.reshape(-1, 1, 1, 1)
        size = kernel.shape[-1]
        return self.node(
            "Conv",
            x,
            self.constant(f"{layer}.weight", kernel),
            self.constant(f"{layer}.bias", shift - mean * scale),
            dilations=[1, 1],
            group=1,
            kernel_shape=[size] * 2,
            pads=[size // 2] * 4,
            strides=[stride] * 2,
        )

    def bottleneck(self, x: str, block: str, stride: int) -> str:
        y = self.node("Relu", self.convolution(x, f"{block}.layer.0"))
        y = self.node("Relu", self.convolution(y, f"{block}.layer.1", stride))
        y = self.convolution(y, f"{block}.layer.2")
        if f"{block}.shortcut.convolution.weight" in self.weights:
            x = self.convolution(x, f"{block}.shortcut", stride)
        return self.node("Relu", self.node("Add", y, x))


def build_resnet50(weights: dict[str, np.ndarray]) -> onnx.ModelProto:
    net = _Builder(weights)
    x = net.node("Relu", net.convolution("pixel_values", "resnet.embedder.embedder", stride=2))
    x = net.node("MaxPool", x, kernel_shape=[3, 3], pads=[1] * 4, strides=[2, 2])
    for stage, blocks in enumerate(BLOCKS_IN_STAGE):
        for block in range(blocks):
            stride = 2 if stage > 0 and block == 0 else 1
            x = net.bottleneck(x, f"resnet.encoder.stages.{stage}.layers.{block}", stride)
    x = net.node("Flatten", net.node("GlobalAveragePool", x), axis=1)
    head = [
        net.constant(name, weights[name]) for name in ("classifier.1.weight", "classifier.1.bias")
    ]
    net.nodes.append(helper.make_node("Gemm", [x, *head], ["logits"], "classifier", transB=1))
    graph = helper.make_graph(
        net.nodes,
        "resnet50",
        [helper.make_tensor_value_info("pixel_values", TensorProto.FLOAT, ["batch", 3, 224, 224])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", 1000])],
        net.initializers,
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
