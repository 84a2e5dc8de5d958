"""Usage: python -m large.seeded_decoders FAMILY FOLDER. Exports a model with seeded weights."""

import sys
from pathlib import Path

import torch
import transformers
from optimum.exporters.onnx import onnx_export_from_model
from optimum.exporters.onnx.model_patcher import sdpa_mask_without_vmap
from torch import Tensor, nn
from torch.export import Dim
from transformers.masking_utils import ALL_MASK_ATTENTION_FUNCTIONS

SIZES = {
    "vocab_size": 32_000,
    "hidden_size": 512,
    "intermediate_size": 1536,
    "num_hidden_layers": 8,
    "num_attention_heads": 8,
    "max_position_embeddings": 8192,
    "pad_token_id": 0,
}
FAMILIES = {
    "qwen": transformers.Qwen3Config(**SIZES, num_key_value_heads=4, head_dim=64),
    # Only the eager form caps its scores.
    "gemma": transformers.Gemma2Config(
        **SIZES, num_key_value_heads=2, head_dim=128, attn_implementation="eager"
    ),
    "phi": transformers.Phi3Config(**SIZES),
}


class WithFlatCache(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, tokens: Tensor, mask: Tensor, positions: Tensor, past: list[Tensor]
    ) -> list[Tensor]:
        cache = transformers.DynamicCache()
        for keys, values in zip(past[::2], past[1::2], strict=True):
            layer = transformers.DynamicLayer()
            layer.keys, layer.values, layer.is_initialized = keys, values, True
            cache.layers.append(layer)
        logits = self.model(tokens, mask, positions, cache).logits
        return [logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))]


def export_with_dynamo(model: transformers.PreTrainedModel, folder: Path) -> None:
    config = model.config
    names = [f"{i}.{part}" for i in range(config.num_hidden_layers) for part in ("key", "value")]
    past = [torch.zeros(2, config.num_key_value_heads, 5, config.head_dim) for _ in names]
    tokens, mask, positions = (torch.ones(2, length, dtype=torch.int64) for length in (3, 8, 3))
    free = {0: Dim.DYNAMIC, 1: Dim.DYNAMIC}
    # The usual way to make a mask uses vmap, which cannot be exported.
    ALL_MASK_ATTENTION_FUNCTIONS["sdpa"] = sdpa_mask_without_vmap
    config.save_pretrained(folder)
    torch.onnx.export(
        WithFlatCache(model).eval(),
        (tokens, mask, positions, past),
        folder / "model.onnx",
        input_names=["input_ids", "attention_mask", "position_ids"]
        + [f"past_key_values.{name}" for name in names],
        output_names=["logits", *(f"present.{name}" for name in names)],
        dynamic_shapes=(free, free, free, [{0: Dim.DYNAMIC, 2: Dim.DYNAMIC} for _ in names]),
        opset_version=18,
        dynamo=True,
        external_data=False,
    )


def export_with_optimum(model: transformers.PreTrainedModel, folder: Path) -> None:
    onnx_export_from_model(model, folder, 18, task="text-generation-with-past", do_validation=False)


family, target = sys.argv[1], Path(sys.argv[2])
torch.manual_seed(0)
torch.set_grad_enabled(False)
export = export_with_dynamo if family == "qwen" else export_with_optimum
export(transformers.AutoModelForCausalLM.from_config(FAMILIES[family]), target)
