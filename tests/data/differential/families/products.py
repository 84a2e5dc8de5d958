import numpy as np
from differential.draw import Draw, draws
from differential.judge import outputs_as
from differential.values import is_integer
from onnx import TensorProto

ACTIVATIONS = ("Relu", "Tanh", "Sigmoid", "Softsign", "Softplus")
SCALED_ACTIVATIONS = ("ScaledTanh", "HardSigmoid", "Affine")


def matmul_shapes(d: Draw, vectors: bool = True) -> tuple[list[int], list[int]]:
    batch = [min(size, 3) for size in d.shape(0, 2)]
    rows, depth, columns = d.size(), d.size(), d.size()
    left = [depth] if vectors and d.chance(0.1) else [*d.broadcastable(batch), rows, depth]
    right = [depth] if vectors and d.chance(0.1) else [*d.broadcastable(batch), depth, columns]
    return left, right


@draws("MatMul")
def matmul(d: Draw) -> None:
    for shape in matmul_shapes(d):
        d.input(shape)


@draws("Gemm")
def gemm(d: Draw) -> None:
    rows, depth, columns = d.size(), d.size(), d.size()
    factors = (1.0, 2.0, 3.0) if is_integer(d.type()) else (1.0, -0.5, d.real(-2, 2))
    d.maybe(alpha=d.pick(*factors), beta=d.pick(*factors), transA=d.flag(), transB=d.flag())
    d.input([depth, rows] if d.get("transA") else [rows, depth])
    d.input([columns, depth] if d.get("transB") else [depth, columns])
    if d.version < 11 or d.chance(0.7):
        d.input(d.broadcastable([rows, columns]))


@draws("Einsum", defines_nonfinite=False)
def einsum(d: Draw) -> None:
    sizes = {letter: min(d.size(), 9) for letter in "ijkLm"}
    batch = d.integers(1, 3, d.integer(0, 2)) if d.chance(0.3) else None
    ellipsis = "" if batch is None else "..."
    terms = [
        "".join(d.rng.choice(list(sizes), d.integer(1, 3), replace=d.chance(0.2)))
        for _ in range(d.pick(1, 2, 2, 3))
    ]
    for term in terms:
        d.input([d.pick(size, size, 1) for size in batch or []] + [sizes[c] for c in term])
    used = d.rng.permutation(sorted(set("".join(terms))))
    result = "->" + ellipsis + "".join(used[: d.integer(0, len(used))])
    d.set(equation=d.pick(",", ", ").join(ellipsis + t for t in terms) + result * d.chance(0.8))


@draws("Det", defines_nonfinite=False)
def determinant(d: Draw) -> None:
    size = d.integer(1, 5)
    d.input([*d.shape(0, 2), size, size])


@draws("RNN GRU LSTM", judge="onnxruntime", defines_nonfinite=False, coarsest="float32")
def recurrent(d: Draw) -> None:
    gates, functions = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}[d.op]
    steps, batch, width, hidden = d.integer(1, 4), d.integer(1, 3), d.size(False), d.size(False)
    d.set(hidden_size=hidden)
    d.maybe(linear_before_reset=d.flag(), input_forget=d.flag())
    d.maybe(direction=d.pick("forward", "reverse", "bidirectional"))
    directions = 2 if d.get("direction") == "bidirectional" else 1
    count = functions * directions
    if d.chance(0.3):
        d.set(clip=d.real(0.3, 2))
    if d.chance(0.3):
        d.set(activations=[d.pick(*ACTIVATIONS) for _ in range(count)])
    elif d.chance(0.2):
        d.set(activations=[d.pick(*SCALED_ACTIVATIONS) for _ in range(count)])
        d.set(activation_alpha=d.reals(0.1, 0.6, count), activation_beta=d.reals(0.1, 0.6, count))
    d.input([steps, batch, width])
    d.input([directions, gates * hidden, width], (-1 / width, 1 / width))
    d.input([directions, gates * hidden, hidden], (-1 / hidden, 1 / hidden))
    d.maybe_input([directions, 2 * gates * hidden], (-0.5, 0.5))
    d.maybe_input([batch], (1, steps))
    d.maybe_input([directions, batch, hidden], (-1, 1))
    if d.op == "LSTM":
        d.maybe_input([directions, batch, hidden], (-1, 1))
        d.maybe_input([directions, 3 * hidden], (-0.5, 0.5))
    d.outputs = [True] * d.integer(1, len(d.schema.outputs))
    d.outputs[0] = len(d.outputs) == 1 or d.chance(0.8)
    if d.has("layout") and d.chance(0.3):  # onnxruntime lacks the batch-first layout.
        d.expected = [np.moveaxis(y, -2, 0) for y in outputs_as(d, d.op, d.inputs)]
        for i in (0, 5, 6):
            if i < len(d.inputs) and d.inputs[i] is not None:
                d.inputs[i] = d.inputs[i].swapaxes(0, 1)
        d.set(layout=1)


@draws("Attention", defines_nonfinite=False, coarsest="float32")
def attention(d: Draw) -> None:
    batch, kv_heads, queries, keys = d.integer(1, 2), *d.integers(1, 3, 2), d.size(False)
    heads, width, value_width = kv_heads * d.integer(1, 2), d.size(False), d.size(False)
    past = d.integer(0, 5) if d.chance(0.4) else None
    total = keys + (past or 0)
    d.types["T2"] = d.type("T1")
    is_packed = d.chance()
    for count, length, size in (
        (heads, queries, width),
        (kv_heads, keys, width),
        (kv_heads, keys, value_width),
    ):
        d.input([batch, length, count * size] if is_packed else [batch, count, length, size])
    if is_packed:
        d.set(q_num_heads=heads, kv_num_heads=kv_heads)
    d.types["U"] = d.pick(np.dtype(bool), d.type("T1"))
    mask = d.maybe_input([*d.broadcastable([batch, heads]), queries, total], (-2, 2))
    if mask is not None and mask.dtype == np.bool:
        mask[..., 0] = True  # A row without any key has no softmax.
    d.maybe(is_causal=d.flag(), scale=d.real(0.05, 0.5), softcap=d.pick(0.0, 2.0))
    d.maybe(qk_matmul_output_mode=d.integer(0, 3))
    if d.type("T1") != np.float64:
        d.maybe(softmax_precision=TensorProto.FLOAT)
    counts = None
    if past is not None:
        d.input([batch, kv_heads, past, width])
        d.input([batch, kv_heads, past, value_width])
    elif d.version >= 24 and (queries <= keys or not d.get("is_causal")) and d.chance():
        d.inputs += [None, None]
        counts = d.input([batch], (min(queries, keys), keys))
    d.outputs = [True, past is not None, past is not None, d.chance(0.4)]
    # The reference gives NaN for a causal boolean mask, and caps the product that mode 0 asks for.
    inputs = list(d.inputs)
    if mask is not None and mask.dtype == np.bool:
        inputs[3] = np.where(mask, 0, -np.inf).astype(d.type("T1"))
    changes = {}
    if counts is not None and d.get("is_causal"):
        # It also starts the queries at the first key, where they should end at the last valid one.
        last_seen = counts.reshape(-1, 1, 1, 1) + np.arange(-queries, 0)[:, np.newaxis]
        given = 0 if mask is None else inputs[3]
        inputs[3] = np.where(np.arange(keys) <= last_seen, given, -np.inf).astype(d.type("T1"))
        changes = {"is_causal": 0}
    d.expected = outputs_as(d, d.op, inputs, **changes)
    if d.outputs[3] and d.get("qk_matmul_output_mode") == 0:
        d.expected[-1] = outputs_as(d, d.op, inputs, softcap=0.0, **changes)[-1]


@draws("FlexAttention", defines_nonfinite=False)
def flex_attention(d: Draw) -> None:
    batch, kv_heads, keys, width = *d.integers(1, 2, 2), d.size(False), d.size(False)
    d.input([batch, kv_heads * d.integer(1, 2), d.integer(1, 5), width])
    d.input([batch, kv_heads, keys, width])
    d.input([batch, kv_heads, keys, d.size(False)])
    d.maybe(scale=d.real(0.05, 0.5))


@draws("LinearAttention", defines_nonfinite=False)
def linear_attention(d: Draw) -> None:
    batch, kv_heads, steps, width, value_width = *d.integers(1, 2, 2), *d.integers(1, 5, 3)
    heads = kv_heads * d.integer(1, 2)
    d.set(q_num_heads=heads, kv_num_heads=kv_heads)
    d.maybe(update_rule=d.pick("linear", "gated", "delta", "gated_delta"), scale=d.real(0.1, 1))
    d.types["S"] = d.type("T")
    d.input([batch, steps, heads * width])
    d.input([batch, steps, kv_heads * width], (-0.5, 0.5))
    d.input([batch, steps, kv_heads * value_width])
    d.maybe_input([batch, kv_heads, width, value_width])
    if "gated" in d.get("update_rule"):
        d.input([batch, steps, kv_heads * d.pick(1, width)], (-1, 0))
    else:
        d.skip()
    if "delta" in d.get("update_rule"):
        d.input([batch, steps, d.pick(1, kv_heads)], (0, 1))
    d.outputs = [True, True]


@draws("RotaryEmbedding")
def rotary_embedding(d: Draw) -> None:
    batch, heads, steps, pairs = *d.integers(1, 3, 3), d.integer(1, 20)
    d.maybe(interleaved=d.flag(), rotary_embedding_dim=2 * d.integer(0, pairs))
    if d.chance():
        d.set(num_heads=heads)
        d.input([batch, steps, heads * 2 * pairs])
    else:
        d.input([batch, heads, steps, 2 * pairs])
    has_positions = d.chance()
    cache = [
        *([9] if has_positions else [batch, steps]),
        d.get("rotary_embedding_dim") // 2 or pairs,
    ]
    d.input(cache, (-1, 1))
    d.input(cache, (-1, 1))
    if has_positions:
        d.input([batch, steps], (0, 8))
