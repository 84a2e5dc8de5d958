"""Writes the benchmark's models. A name is that of a function in networks/, and then a form.

They have no golden fingerprints: seeded weights and quantizers' scales come from other runtimes'
arithmetic, which differs between machines.
"""

import copy
import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
from case import DataSet, Tolerance, input_infos, write_case
from forms import Feeds, QuantFormat, to_dynamic, to_float16, to_old_style, to_static
from large.encoders import FLOAT16
from large.exporters import with_pytorch
from onnx import numpy_helper
from oracles import run_onnxruntime
from skl2onnx import to_onnx
from sklearn.base import BaseEstimator, is_classifier
from sklearn.datasets import make_classification
from suites.real import QUANTIZED, write_model

Source = tuple[onnx.ModelProto, Feeds]

# Seeded networks magnify a rounding more than trained ones do.
FLOAT32 = Tolerance(peak_rtol=1e-3)

FORMS: dict[str, tuple[Callable[[onnx.ModelProto, Feeds], onnx.ModelProto], Tolerance]] = {
    "": (lambda model, _: model, FLOAT32),
    "old": (lambda model, _: to_old_style(model), FLOAT32),
    "fp16": (lambda model, _: to_float16(model), FLOAT16),
    "q8": (lambda model, _: to_dynamic(model), QUANTIZED),
    "qlinear": (lambda *source: to_static(*source, QuantFormat.QOperator), QUANTIZED),
    "qdq": (lambda *source: to_static(*source, QuantFormat.QDQ), QUANTIZED),
}


def exported(name: str) -> Source:
    folder = with_pytorch(name)
    return onnx.load(folder / "model.onnx"), dict(np.load(folder / "inputs.npz"))


def _with_unsigned_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """The same numbers. Without VNNI, ONNX Runtime's sums over signed weights saturate."""
    twin = copy.deepcopy(model)
    del twin.graph.value_info[:]
    for codes in twin.graph.initializer:
        if codes.data_type == onnx.TensorProto.INT8:
            shifted = numpy_helper.to_array(codes).view(np.uint8) ^ 128
            codes.CopyFrom(numpy_helper.from_array(np.asarray(shifted), codes.name))
    return twin


def write_timed(folder: Path, name: str, source: Callable[[str], Source] = exported) -> None:
    logging.disable(logging.WARNING)  # The quantizers report on every node.
    network, _, form = name.partition("-")
    convert, tolerance = FORMS[form]
    model, feeds = source(network)
    model = convert(model, feeds)
    inputs = [feeds[info.name] for info in input_infos(model)]
    data = DataSet(inputs, run_onnxruntime(_with_unsigned_weights(model), inputs))
    write_case(folder / name.replace("_", "-"), model, [data], tolerance)


def write_trees(folder: Path, estimator: BaseEstimator) -> None:
    x, y = make_classification(4000, 30, n_informative=12, n_classes=4, random_state=1)
    x = x.astype(np.float32)
    options = {"zipmap": False} if is_classifier(estimator) else None
    model = to_onnx(estimator.fit(x[:2000], y[:2000]), x[:1], options=options)
    write_model(folder, model, [x[-1:]], [x[2000:]])
