"""The other forms that a float32 model is published in, made with ONNX Runtime's tools."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import helper
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

Feeds = dict[str, np.ndarray]


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, feeds: Feeds) -> None:
        self.remaining = [feeds]

    def get_next(self) -> Feeds | None:
        return self.remaining.pop() if self.remaining else None


def _through_file(save: Callable[[Path], None]) -> onnx.ModelProto:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.onnx")
        save(path)
        return onnx.load(path)


def to_float16(model: onnx.ModelProto) -> onnx.ModelProto:
    converted = OnnxModel(convert_float_to_float16(model, keep_io_types=True))
    converted.topological_sort()
    return converted.model


def to_dynamic(model: onnx.ModelProto) -> onnx.ModelProto:
    """8-bit weights, and activations that are quantized as the model runs."""
    del model.graph.value_info[:]  # The quantizer transposes weights, and then trips over these.
    products = ["MatMul", "Gemm", "LSTM", "Gather"]
    return _through_file(lambda path: quantization.quantize_dynamic(model, path, products))


def to_static(model: onnx.ModelProto, feeds: Feeds, form: QuantFormat) -> onnx.ModelProto:
    model = _through_file(partial(quantization.quant_pre_process, model, skip_symbolic_shape=True))
    options = {"per_channel": True, "activation_type": QuantType.QUInt8}
    return _through_file(
        lambda path: quantization.quantize_static(model, path, _Calibration(feeds), form, **options)
    )


def to_old_style(model: onnx.ModelProto) -> onnx.ModelProto:
    """Before IR version 4, every weight was also an input."""
    model.graph.input.extend(
        helper.make_tensor_value_info(weights.name, weights.data_type, weights.dims)
        for weights in model.graph.initializer
    )
    return model
