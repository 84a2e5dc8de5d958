import numpy as np
from differential import contract
from differential.draw import Draw, draws


def _image(d: Draw, channels: int = 0, least: int = 3) -> list[int]:
    shape = d.shape(least, 5, empty=False)
    shape[0] = d.pick(0, *[1, 2, 3] * 5)
    shape[1] = channels or shape[1]
    d.input(shape)
    d.maybe(epsilon=d.pick(1e-5, 1e-3, 0.5))
    return shape


@draws("BatchNormalization", judge="onnxruntime", defines_nonfinite=False)
def batch_normalization(d: Draw) -> None:
    shape = _image(d, least=2)
    d.maybe(momentum=d.real(0.5, 1), spatial=d.flag(), training_mode=int(shape[0] and d.flag()))
    sizes = shape[1:2] if d.get("spatial", 1) else shape[1:]
    for bounds in (None, None, None, (0.1, 3)):
        d.input(sizes, bounds)
    d.outputs = [True] * (3 if d.get("training_mode") else 1)


@draws("InstanceNormalization")
def instance_normalization(d: Draw) -> None:
    channels = _image(d)[1]
    d.input([channels])
    d.input([channels])


@draws("GroupNormalization", coarsest="float32")
def group_normalization(d: Draw) -> None:
    groups = d.integer(1, 3)
    channels = _image(d, groups * d.integer(1, 4))[1]
    d.set(num_groups=groups)
    d.input([channels if d.version >= 21 else groups])
    d.input(d.inputs[1].shape)
    if not d.inputs[0].size:
        d.expected = d.inputs[:1]


@draws("LayerNormalization RMSNormalization", coarsest="float32")
def layer_normalization(d: Draw) -> None:
    shape = d.shape(1)
    d.maybe(axis=d.axis(len(shape)), epsilon=d.pick(1e-5, 1e-3, 0.5))
    axis = d.get("axis")
    shape[axis:] = [size or 2 for size in shape[axis:]]
    x = d.input(shape)
    d.types["V"] = x.dtype
    d.input(d.pick(shape[axis:], shape[axis:], d.broadcastable(shape)))
    if d.op == "LayerNormalization":
        d.maybe_input(d.pick(shape[axis:], shape[axis:], d.broadcastable(shape)))
        d.ask_for_outputs(3)


@draws("MeanVarianceNormalization", infers="nothing", coarsest="float32")
def mean_variance_normalization(d: Draw) -> None:
    shape = [size + 2 for size in d.shape(1)]
    d.input(shape)
    if len(shape) < 4 or d.chance():
        d.set(axes=[axis % len(shape) for axis in d.axes(len(shape))])


@draws("LpNormalization", judge="onnxruntime")
def lp_normalization(d: Draw) -> None:
    x = d.input(d.shape(1))
    d.maybe(axis=d.integer(-x.ndim, x.ndim - 1), p=d.integer(1, 2))


@draws("LRN")
def local_response_normalization(d: Draw) -> None:
    _image(d)
    d.set(size=d.integer(1, 6))
    d.maybe(alpha=d.real(0.01, 1), beta=d.real(0.3, 1), bias=d.real(0.5, 2))
    # The specification's formula. Both oracles need four axes, and onnxruntime an odd size.
    x, size = contract.wide(d.inputs[0]), d.get("size")
    spans = [slice(max(0, c - (size - 1) // 2), c + size // 2 + 1) for c in range(x.shape[1])]
    sums = np.stack([np.sum(x[:, span] ** 2, axis=1) for span in spans], axis=1)
    d.expected = [x / (d.get("bias") + d.get("alpha") / size * sums) ** d.get("beta")]
