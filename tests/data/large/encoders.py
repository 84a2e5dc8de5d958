"""ViT, and the variants of MiniLM that ONNX Runtime's tools make."""

from pathlib import Path

import onnx
from case import Tolerance
from forms import to_float16
from large.exporters import with_optimum
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from suites.real import HALF, cat_picture, minilm_inputs, minilm_model, write_model

# onnxruntime keeps float32 between float16 nodes, where isonnx rounds at each one.
FLOAT16 = Tolerance(peak_rtol=2e-2)


def to_q4(model: onnx.ModelProto) -> onnx.ModelProto:
    quantizer = MatMulNBitsQuantizer(model, block_size=32, is_symmetric=True)
    quantizer.process()
    return quantizer.model.model


def _to_bnb4(model: onnx.ModelProto) -> onnx.ModelProto:
    quantizer = MatMulBnb4Quantizer(model, MatMulBnb4Quantizer.NF4, block_size=64)
    quantizer.process()
    return quantizer.model.model


def write(folder: Path) -> None:
    inputs = minilm_inputs()
    write_model(folder / "minilm-q4", to_q4(minilm_model()), *inputs)
    write_model(folder / "minilm-bnb4", _to_bnb4(minilm_model()), *inputs)
    for name, model in ("fp16", minilm_model()), ("q4f16", to_q4(minilm_model())):
        write_model(folder / f"minilm-{name}", to_float16(model), *inputs, tolerance=FLOAT16)
    vit = with_optimum("google/vit-base-patch16-224", "image-classification")
    write_model(folder / "vit", onnx.load(vit / "model.onnx"), [cat_picture(HALF, HALF)])
