"""The two outside implementations that expected outputs come from."""

from collections.abc import Sequence

import onnx
import onnxruntime
from case import Value, input_infos
from onnx.reference import ReferenceEvaluator

onnxruntime.set_default_logger_severity(4)


def _feeds(model: onnx.ModelProto, inputs: Sequence[Value]) -> dict[str, Value]:
    return {info.name: value for info, value in zip(input_infos(model), inputs, strict=True)}


def onnxruntime_session(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"], enable_fallback=0
    )


def run_onnxruntime(model: onnx.ModelProto, inputs: Sequence[Value]) -> list[Value]:
    return onnxruntime_session(model).run(None, _feeds(model, inputs))


def run_reference(model: onnx.ModelProto, inputs: Sequence[Value]) -> list[Value]:
    return ReferenceEvaluator(model).run(None, _feeds(model, inputs))
