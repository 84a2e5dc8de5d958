"""Decoders of seven families, each in four forms. A folder has model.onnx and config.json."""

import logging
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import onnx
from forms import to_dynamic
from large.decoders import SMOLLM2, TASK
from large.encoders import to_q4
from large.exporters import merge_decoders, with_genai, with_optimum, with_seeded_weights
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

Convert = Callable[[onnx.ModelProto], onnx.ModelProto]

FAMILIES: dict[str, Callable[[], Path]] = {
    "smollm2": lambda: with_optimum(SMOLLM2, TASK),
    "gpt2": lambda: with_optimum("distilbert/distilgpt2", TASK),
    "whisper": lambda: with_optimum(
        "openai/whisper-tiny", "automatic-speech-recognition-with-past", "--with-past"
    ),
    "t5": lambda: with_optimum("google-t5/t5-small", "text2text-generation-with-past"),
    "qwen": lambda: with_seeded_weights("qwen"),
    "gemma": lambda: with_seeded_weights("gemma"),
    "phi": lambda: with_seeded_weights("phi"),
}


def _to_float16(model: onnx.ModelProto) -> onnx.ModelProto:
    """A spelled-out RMSNorm's squares overflow float16, so they stay wide, as in PyTorch."""
    wide = {node.input[0] for node in model.graph.node if node.op_type == "ReduceMean"}
    for node in model.graph.node:
        if node.op_type != "Mul" and wide.intersection(node.input):
            wide.update(node.output)
    kept = [node.name for node in model.graph.node if wide.intersection(node.output)]
    converted = OnnxModel(convert_float_to_float16(model, keep_io_types=True, node_block_list=kept))
    # It casts a constant once for each node that reads it, under one name.
    nodes = {node.output[0]: node for node in converted.nodes()}
    del converted.graph().node[:]
    converted.graph().node.extend(nodes.values())
    converted.remove_cascaded_cast_nodes()
    converted.topological_sort()
    return converted.model


FORMS: dict[str, Convert] = {
    "fp32": lambda model: model,
    "fp16": _to_float16,
    "q8": to_dynamic,
    "q4": to_q4,
}


def _write(folder: Path, source: Path, convert: Convert) -> None:
    folder.mkdir()
    shutil.copy(source / "config.json", folder)
    if (source / "model.onnx").exists():
        onnx.save(convert(onnx.load(source / "model.onnx")), folder / "model.onnx")
        return
    # The converters cannot take an If apart.
    with tempfile.TemporaryDirectory() as scratch:
        parts = [Path(scratch, f"decoder{part}_model.onnx") for part in ("", "_with_past")]
        for part in parts:
            onnx.save(convert(onnx.load(source / part.name)), part)
        merge_decoders(*parts, folder / "model.onnx")


def write(folder: Path) -> None:
    logging.disable(logging.WARNING)  # The quantizers report on every node.
    for family, export in FAMILIES.items():
        for form, convert in FORMS.items():
            _write(folder / f"{family}-{form}", export(), convert)
    fused = folder / "smollm2-genai"
    fused.mkdir()
    shutil.copy(folder / "smollm2-fp32/config.json", fused)
    onnx.save(onnx.load(with_genai(SMOLLM2, "int4") / "model.onnx"), fused / "model.onnx")
