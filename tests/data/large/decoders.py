"""Language models with a KV cache."""

import shutil
from pathlib import Path

import numpy as np
import onnx
from case import Tolerance, input_infos
from large.encoders import to_q4
from large.exporters import with_genai, with_optimum
from suites.real import FLOAT32, QUANTIZED, write_model
from tokenizers import Tokenizer

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASK = "text-generation-with-past"
PROMPT = (
    "Rome is the capital of Italy, Berlin is the capital of Germany, and Paris is the capital of"
)


def _inputs(model: onnx.ModelProto, tokens: list[int]) -> list[np.ndarray]:
    known = {
        "input_ids": np.array([tokens]),
        "attention_mask": np.ones((1, len(tokens)), np.int64),
        "position_ids": np.arange(len(tokens))[np.newaxis],
    }

    def cache(info: onnx.ValueInfoProto) -> np.ndarray:
        _, heads, _, width = (dim.dim_value for dim in info.type.tensor_type.shape.dim)
        return np.zeros((1, heads, 0, width), np.float32)

    return [known[info.name] if info.name in known else cache(info) for info in input_infos(model)]


def _write(folder: Path, source: Path, model: onnx.ModelProto, tolerance: Tolerance) -> None:
    """The data sets are a prompt and its first token.

    Both start from an empty cache. A real one would be another runtime's output, which differs
    between machines, and a random one makes the logits magnify every rounding.
    """
    tokenizer = Tokenizer.from_file(source / "tokenizer.json")
    tokens = list(tokenizer.compile().encode_batch([PROMPT])[0].ids)
    input_sets = _inputs(model, tokens), _inputs(model, tokens[:1])
    write_model(folder, model, *input_sets, tolerance=tolerance)
    shutil.copy(source / "tokenizer.json", folder)


def write(folder: Path) -> None:
    gpt2, llama = with_optimum("distilbert/distilgpt2", TASK), with_optimum(SMOLLM2, TASK)
    _write(folder / "distilgpt2", gpt2, onnx.load(gpt2 / "model.onnx"), FLOAT32)
    _write(folder / "smollm2", llama, onnx.load(llama / "model.onnx"), FLOAT32)
    _write(folder / "smollm2-q4", llama, to_q4(onnx.load(llama / "model.onnx")), FLOAT32)
    fused = with_genai(SMOLLM2, "int4")
    _write(folder / "smollm2-genai-q4", llama, onnx.load(fused / "model.onnx"), QUANTIZED)
