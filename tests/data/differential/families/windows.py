from typing import NamedTuple

import numpy as np
from differential import contract
from differential.draw import Draw, draws
from differential.judge import outputs_as
from differential.values import Specials

PEER = {"judge": "onnxruntime"}


class Window(NamedTuple):
    kernel: list[int]
    sizes: list[int]  # Of the input.


def draw_window(d: Draw, rank: int = 0) -> Window:
    """Sets the attributes of a sliding window, and draws input sizes that fit it."""
    rank = rank or d.pick(1, 2, 2, 2, 3)
    kernel = d.pick(d.integers(1, 4, rank), [d.pick(1, 3, 3, 5)] * rank)
    d.maybe(strides=d.pick(d.integers(1, 3, rank), [d.integer(1, 2)] * rank), ceil_mode=d.flag())
    if d.has("auto_pad") and d.chance(0.25):
        d.set(auto_pad=d.pick("SAME_UPPER", "SAME_LOWER", "VALID"), ceil_mode=0)
    else:
        d.maybe(pads=[d.integer(0, size - 1) for size in kernel * 2])
    if d.chance(0.3):
        d.set(dilations=d.integers(1, 3, rank))
    if "Conv" not in d.op or d.chance():
        d.set(kernel_shape=kernel)
    extents = (np.array(kernel) - 1) * d.get("dilations", 1) + 1
    return Window(kernel, [int(size) + d.integer(0, (30, 9, 2)[rank - 1]) for size in extents])


def _split_padding(total: np.ndarray, mode: str) -> list[int]:
    before = (total + (mode == "SAME_LOWER")) // 2
    return [*before.tolist(), *(total - before).tolist()]


def padded_outputs(d: Draw, operator: str, inputs: list, kernel: list[int]) -> list:
    """The outputs with auto_pad spelled out by the specification's formula.

    The reference misplaces automatic padding, and onnxruntime ignores dilations in it.
    """
    mode = d.get("auto_pad")
    if "SAME" not in mode:
        return outputs_as(d, operator, inputs, auto_pad="NOTSET")
    sizes, strides = np.array(inputs[0].shape[2:]), d.get("strides", 1)
    extents = (np.array(kernel) - 1) * d.get("dilations", 1) + 1
    total = np.maximum(0, (sizes - 1) // strides * strides + extents - sizes)
    return outputs_as(d, operator, inputs, auto_pad="NOTSET", pads=_split_padding(total, mode))


def draw_batch(d: Draw) -> int:
    return d.pick(0, *[1, 1, 2, 3] * 5)


def draw_channels(d: Draw, rank: int) -> tuple[int, int, int]:
    """Sets the groups, and returns their number and each one's input and output channels."""
    if d.chance(0.25):
        sizes = d.size(False), 1, d.pick(1, 1, 2)
    else:
        sizes = d.pick(1, 1, 2, 3), d.size(False) if rank < 3 else 3, d.size(False)
    d.set(group=sizes[0])
    return sizes


def _positions(d: Draw, window: Window) -> list[int]:
    rank = len(window.kernel)
    padded = np.reshape(d.get("pads", [0] * 2 * rank), (2, rank)).sum(axis=0) + window.sizes
    extents = (np.array(window.kernel) - 1) * d.get("dilations", 1) + 1
    return ((padded - extents) // d.get("strides", 1) + 1).tolist()


@draws("Conv")
def conv(d: Draw) -> None:
    kernel, sizes = draw_window(d)
    groups, inputs, outputs = draw_channels(d, len(kernel))
    if "dilations" in d.attributes:
        d.amend(**PEER)  # The reference fills the kernel's gaps with zeros, which meet infinities.
    d.input([draw_batch(d), groups * inputs, *sizes])
    d.input([groups * outputs, inputs, *kernel])
    d.maybe_input([groups * outputs])
    if "auto_pad" in d.attributes:
        d.expected = padded_outputs(d, d.op, d.inputs, kernel)


@draws("ConvTranspose", **PEER, defines_nonfinite=False)
def conv_transpose(d: Draw) -> None:
    kernel, sizes = draw_window(d)
    sizes = [min(size, 7) for size in sizes]
    groups, inputs, outputs = draw_channels(d, len(kernel))
    strides = d.get("strides", [1] * len(kernel))
    if "auto_pad" not in d.attributes:
        d.maybe(output_padding=[d.integer(0, stride - 1) for stride in strides])
        if "pads" not in d.attributes and d.chance():
            full = (np.array(sizes) - 1) * strides + (np.array(kernel) - 1) * d.get("dilations", 1)
            d.amend(infers="types")
            d.set(output_shape=[max(1, int(size) + 1 - d.integer(0, 3)) for size in full])
    d.input([draw_batch(d), groups * inputs, *sizes])
    d.input([groups * inputs, outputs, *kernel])
    d.maybe_input([groups * outputs])
    if "SAME" in d.get("auto_pad"):  # onnxruntime falls short where a stride exceeds the kernel.
        d.amend(infers="types")
        total = (np.array(kernel) - 1) * d.get("dilations", 1) + 1 - strides
        gaps, total = np.maximum(-total, 0).tolist(), np.maximum(total, 0)
        pads = _split_padding(total, d.get("auto_pad"))
        d.expected = outputs_as(
            d, d.op, d.inputs, auto_pad="NOTSET", pads=pads, output_padding=gaps
        )


@draws("DeformConv", defines_nonfinite=False, coarsest="float32")
def deform_conv(d: Draw) -> None:
    kernel = d.integers(1, 3, 2)
    d.maybe(strides=d.integers(1, 2, 2), pads=d.integers(0, 1, 4), dilations=d.integers(1, 2, 2))
    window = Window(kernel, [2 * size - d.flag() for size in kernel])
    groups, offset_groups, batch = d.integers(1, 2, 3)
    d.set(group=groups, offset_group=offset_groups, kernel_shape=kernel)
    taps = [batch, offset_groups * kernel[0] * kernel[1], *_positions(d, window)]
    d.input([batch, groups * offset_groups, *window.sizes])
    d.input([2 * groups, offset_groups, *kernel])
    d.input([batch, 2 * taps[1], *taps[2:]], (-2, 2))
    d.maybe_input([2 * groups])
    d.maybe_input(taps)


@draws("CausalConvWithState")
def causal_conv(d: Draw) -> None:
    batch, channels, taps = draw_batch(d), d.size(False), d.integer(1, 4)
    d.input([batch, channels, d.size(False)])
    d.input([channels, 1, taps])
    d.maybe_input([channels])
    d.maybe_input([batch, channels, taps - 1])
    d.maybe(activation=d.pick("none", "silu", "swish"))
    d.outputs = [True, True]


@draws("AveragePool LpPool", **PEER, like_opset=19)
@draws("MaxPool", **PEER, like_opset=12, as_float=True, exact=True, specials=Specials.NONE)
def pool(d: Draw) -> None:
    d.input([draw_batch(d), d.size(False), *draw_window(d).sizes], (-99, 99) * (d.op == "MaxPool"))
    if d.get("ceil_mode") and d.version < 22:
        d.amend(infers="types")  # It counts windows that start in the padding.
    d.maybe(count_include_pad=d.flag(), p=d.integer(1, 3), storage_order=d.flag())
    d.ask_for_outputs(len(d.schema.outputs))
    if "auto_pad" in d.attributes:
        d.expected = padded_outputs(d, d.op, d.inputs, d.get("kernel_shape"))


@draws("GlobalAveragePool GlobalLpPool", **PEER, like_opset=21)
@draws("GlobalMaxPool", exact=True, specials=Specials.ALL)
def global_pool(d: Draw) -> None:
    x = d.input([draw_batch(d), *d.shape(2, empty=False)])
    d.maybe(p=d.integer(1, 3))
    if d.op == "GlobalMaxPool":
        d.expected = [contract.reduce_extreme(x, tuple(range(2, x.ndim)), True, True)]


@draws("MaxUnpool", **PEER, exact=True, specials=Specials.ALL)
def max_unpool(d: Draw) -> None:
    rank = d.integer(1, 3)
    kernel, sizes = np.array(d.integers(2, 3, rank)), np.array(d.integers(2, 4, rank))
    d.set(kernel_shape=kernel.tolist())
    d.maybe(strides=d.integers(1, 3, rank), pads=d.integers(0, 1, rank) + [0] * rank)
    pads = np.array(d.get("pads", [0] * rank)[:rank])
    result = [*d.integers(1, 3, 2), *((sizes - 1) * d.get("strides", 1) + kernel - pads)]
    x = d.input([*result[:2], *sizes])
    d.given(d.rng.permutation(np.prod(result))[: x.size].reshape(x.shape))
    d.maybe_given(result)


@draws("Col2Im")  # onnxruntime is wrong with three axes.
def col2im(d: Draw) -> None:
    d.type(where=lambda dtype: dtype.kind not in "Ob")  # They have no sum.
    window = draw_window(d, d.pick(2, 2, 3))
    d.input(
        [d.integer(1, 2), d.integer(1, 2) * np.prod(window.kernel), np.prod(_positions(d, window))]
    )
    d.given(window.sizes)
    d.given(window.kernel)
