"""ONNX Runtime's activation, normalization, attention and recurrent operators."""

import numpy as np
from differential.draw import Draw, draws
from differential.values import Specials

RULES = {
    "judge": "onnxruntime",
    "infers": "schema",
    "specials": Specials.NONE,
    "coarsest": "float32",
}
UNIT = (-1, 1)


def is_single(dtype: np.dtype) -> bool:
    return dtype == np.float32


@draws("MicrosoftGelu MicrosoftBiasGelu MicrosoftFastGelu MicrosoftQuickGelu", **RULES)
def gelu(d: Draw) -> None:
    shape = d.shape(1, 3, empty=False)
    d.input(shape, (-6, 6))
    d.maybe(alpha=d.real(0.5, 2))
    if d.op == "BiasGelu" or (d.op == "FastGelu" and d.chance()):
        d.input(shape[-1:], UNIT)


@draws("MicrosoftSimplifiedLayerNormalization", **RULES)
def simplified_normalization(d: Draw) -> None:
    shape = d.shape(1, 4, empty=False)
    d.maybe(axis=d.integer(-len(shape), len(shape) - 1), epsilon=d.real(1e-6, 0.1))
    d.types["V"], d.types["U"] = d.type("T"), np.dtype(np.float32)
    d.input(shape, (-3, 3))
    d.input(shape[d.get("axis") :], UNIT)
    d.ask_for_outputs(2)


@draws("MicrosoftSkipLayerNormalization MicrosoftSkipSimplifiedLayerNormalization", **RULES)
def skip_normalization(d: Draw) -> None:
    batch, length, size = *d.integers(1, 3, 2), d.size(False) + 7
    d.maybe(epsilon=d.real(1e-6, 0.1))
    d.input([batch, length, size], (-3, 3))
    d.input(d.pick([batch, length, size], [1, length, size], [length, size]), UNIT)
    d.input([size], UNIT)
    for _ in d.schema.inputs[3:]:
        d.maybe_input([size], UNIT)
    d.outputs = [True, False, False, d.chance()]


@draws("MicrosoftEmbedLayerNormalization", **RULES)
def embed_normalization(d: Draw) -> None:
    batch, length, size = *d.integers(1, 4, 2), d.size(False) + 7
    d.maybe(epsilon=d.real(1e-6, 0.1))
    d.input([batch, length], (0, 8))
    segments = d.maybe_input([batch, length], (0, 1))
    d.input([9, size], UNIT)
    d.input([6, size], UNIT)
    d.skip() if segments is None else d.input([2, size], UNIT)
    d.input([size], UNIT)
    d.input([size], UNIT)
    d.maybe_input([batch, length], (0, 1))
    d.maybe_input([d.pick(1, batch), length], (0, 5))
    d.outputs = [True, True, d.chance()]


@draws("MicrosoftRotaryEmbedding", **RULES)
def rotary_embedding(d: Draw) -> None:
    batch, heads, length, pairs = *d.integers(1, 3, 3), d.integer(1, 20)
    d.maybe(interleaved=d.flag())
    if d.chance():
        d.set(num_heads=heads, rotary_embedding_dim=2 * d.integer(1, pairs))
    size = 2 * pairs
    d.input(d.pick([batch, length, heads * size], [batch, heads, length, size]), UNIT)
    d.input(d.pick([1], [batch, length]), (0, 5))
    for _ in range(2):
        d.input([9, d.get("rotary_embedding_dim", size) // 2], UNIT)


def padding_mask(d: Draw, batch: int, queries: int, keys: int, starts: bool) -> None:
    """One of the forms of an int32 mask. The first key is visible in all."""
    form = d.pick("none", "ends", "starts" if starts else "ends", "keys", "pairs")
    if form == "none":
        d.skip()
    elif form in ("ends", "starts"):
        d.given(d.integers(1, keys, batch) + [0] * batch * (form == "starts"))
    else:
        d.input([batch, keys] if form == "keys" else [batch, queries, keys], (0, 1))[..., 0] = 1


def maybe_bias(d: Draw, batch: int, heads: int, queries: int, keys: int) -> None:
    d.maybe_input([d.pick(1, batch), d.pick(1, heads), queries, keys], (-2, 2))


def attention_options(d: Draw, heads: int) -> None:
    d.set(num_heads=heads)
    d.maybe(unidirectional=d.flag(), scale=d.real(0.05, 0.5))
    d.maybe(mask_filter_value=d.pick(-3.0, -1e9))


@draws("MicrosoftAttention MicrosoftQAttention", **RULES)
def projecting_attention(d: Draw) -> None:
    batch, heads, length, depth, size = *d.integers(1, 3, 2), *(d.size(False) for _ in range(3))
    past = d.integer(0, 5) if d.chance(0.4) else None
    keys, hidden = length + (past or 0), heads * size
    attention_options(d, heads)
    if past is None and d.chance(0.3):
        d.set(qkv_hidden_sizes=[hidden, hidden, heads * d.size(False)])
    columns = sum(d.get("qkv_hidden_sizes", [hidden] * 3))
    is_quantized = d.op == "QAttention"
    if is_quantized:
        d.types["T1"] = np.dtype(np.uint8)
        d.type("T3", is_single)
    # Without VNNI, onnxruntime's sums of two products of bytes saturate at 16 bits.
    d.input([batch, length, depth], (0, 127) if is_quantized else UNIT)
    d.input([depth, columns], (0, 100) if is_quantized else (-(depth**-0.5), depth**-0.5))
    d.input([columns], UNIT)
    if is_quantized:
        parameters = d.pick([], [columns])
        d.input([], (0.005, 0.01))
        d.input(parameters, (0.001, 0.003))
    padding_mask(d, batch, length, keys, starts=True)
    if is_quantized:
        d.maybe_input([], (50, 70))
        d.maybe_input(parameters, (40, 60))
    if past is None:
        d.skip()
        if not is_quantized:
            maybe_bias(d, batch, heads, length, keys)
    else:
        d.input([2, batch, heads, past, size], UNIT)
    d.outputs = [True, past is not None]


@draws("MicrosoftMultiHeadAttention", **RULES)
def multi_head_attention(d: Draw) -> None:
    batch, heads, queries, size = *d.integers(1, 3, 2), d.size(False), d.size(False)
    attention_options(d, heads)
    d.types["QK"] = d.type("T")
    past = d.integer(1, 5) if d.chance(0.4) else None
    is_cross = past is None and not d.get("unidirectional")
    fresh, width = (d.size(False), d.size(False)) if is_cross else (queries, size)
    keys, is_cached = fresh + (past or 0), is_cross and d.chance(0.3)
    width = size if is_cached else width
    d.input([batch, queries, heads * size], UNIT)
    for last in size, width:
        d.input([batch, heads, fresh, last] if is_cached else [batch, fresh, heads * last], UNIT)
    d.maybe_input([heads * (2 * size + width)], UNIT)
    padding_mask(d, batch, queries, keys, starts=False)
    maybe_bias(d, batch, heads, queries, keys)
    for _ in range(0 if past is None else 2):
        d.input([batch, heads, past, size], UNIT)
    has_present = past is not None or (not is_cross and d.chance())
    d.outputs = [True, has_present, has_present, not d.get("unidirectional") and d.chance(0.3)]


@draws("MicrosoftGroupQueryAttention", **RULES)
def group_query_attention(d: Draw) -> None:
    key_heads, size, past = d.integer(1, 2), 16 * d.integer(1, 2), d.pick(0, d.size(False))
    heads = key_heads * d.integer(1, 3)
    length = d.pick(1, d.size(False)) if past else d.size(False)
    batch = 1 if past and length > 1 else d.integer(1, 3)
    total = past + length
    d.set(num_heads=heads, kv_num_heads=key_heads)
    d.maybe(scale=d.real(0.05, 0.5), softcap=d.pick(0.0, 2.0), smooth_softmax=d.flag())
    d.maybe(do_rotary=d.flag(), rotary_interleaved=d.flag(), causal=d.pick(1, 1, 0))
    if d.get("causal"):
        d.maybe(local_window_size=d.pick(-1, d.integer(1, 6)))
    d.types["T_CACHE"] = d.type("T")
    is_packed = d.chance(0.3)
    d.input([batch, length, (heads + 2 * key_heads * is_packed) * size], UNIT)
    for _ in range(2):
        d.skip() if is_packed else d.input([batch, length, key_heads * size], UNIT)
    capacity = d.pick(past, past, total + 3)
    for _ in range(2):
        d.input([batch, key_heads, capacity, size], UNIT)
    lasts = d.given([total - 1, *d.integers(0 if past else total - 1, total - 1, batch - 1)])
    d.given(total)
    pairs = d.pick(8, size // 2)
    for _ in range(2):
        d.input([total + 5, pairs], UNIT) if d.get("do_rotary") else d.skip()
    d.maybe_input([batch, length], (0, 4)) if d.get("do_rotary") else d.skip()
    maybe_bias(d, batch, heads, length, total)
    d.maybe_input([heads], (-2, 2))
    # onnxruntime leaves arbitrary numbers in the weights of padding.
    d.outputs = [True, True, True, lasts.min() == total - 1 and d.chance(0.3)]
    if d.outputs[3]:
        d.set(qk_output=2)


@draws("MicrosoftDynamicQuantizeLSTM", **RULES)
def quantized_lstm(d: Draw) -> None:
    steps, batch, depth, hidden = d.integer(1, 4), d.integer(1, 3), d.size(False), d.size(False)
    d.set(hidden_size=hidden)
    d.maybe(direction=d.pick("forward", "reverse", "bidirectional"), input_forget=d.flag())
    directions = 2 if d.get("direction") == "bidirectional" else 1
    is_signed = d.type("T2") == np.int8
    d.input([steps, batch, depth], UNIT)
    for rows in depth, hidden:
        d.input([directions, rows, 4 * hidden], (-60, 60) if is_signed else (68, 188))
    d.maybe_input([directions, 8 * hidden], (-0.5, 0.5))
    d.skip()
    for shape in [batch, hidden], [batch, hidden], [3 * hidden]:
        d.maybe_input([directions, *shape], (-0.5, 0.5))
    for _ in range(2):
        shape = d.pick([directions], [directions, 4 * hidden])
        d.input(shape, (0.001, 0.004))
        d.given(np.full(shape, 0 if is_signed else 128))
    # A last bit of the state can tip its quantization by a whole step.
    d.amend(coarsest="float16")
    d.outputs = [True, True, True]
