"""ResNet-50 as pairs of QuantizeLinear and DequantizeLinear, for the benchmark alone.

Its scales come from onnxruntime's arithmetic, which differs between machines, so it has no golden
fingerprint.
"""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from suites import real


class _OneImage(CalibrationDataReader):
    def __init__(self, feeds: dict[str, np.ndarray]) -> None:
        self.remaining = [feeds]

    def get_next(self) -> dict[str, np.ndarray] | None:
        return self.remaining.pop() if self.remaining else None


def write(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        real.write(Path(scratch))
        model = onnx.load(Path(scratch, "resnet50/model.onnx"))
        image = real.cat_picture(real.IMAGENET_MEAN, real.IMAGENET_DEVIATION)
        path = Path(scratch, "quantized.onnx")
        calibration = _OneImage({model.graph.input[0].name: image})
        quantize_static(
            model, path, calibration, per_channel=True, activation_type=QuantType.QUInt8
        )
        real.write_model(
            folder / "resnet50-qdq", onnx.load(path), [image], tolerance=real.QUANTIZED
        )
