import numpy as np
from differential.draw import Draw, draws
from differential.judge import outputs_as
from differential.values import is_float, type_number

OPEN = {"defines_nonfinite": False}
PEER = {"judge": "onnxruntime", **OPEN}
# Exact in binary, so that an output's size does not depend on the precision of a product.
SCALES = (0.5, 0.625, 0.75, 1, 1.25, 1.5, 2, 2, 3)
TRANSFORMS = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")


def _image(d: Draw, spatial: int) -> np.ndarray:
    return d.input(
        [d.integer(1, 2), d.integer(1, 3), *d.integers(2, (30, 8, 4)[spatial - 1], spatial)]
    )


def _resize_modes(d: Draw) -> None:
    if is_float(d.type()):
        d.maybe(mode=d.pick("nearest", "linear", *["cubic"] * (d.version >= 11)))
    if d.get("mode") == "nearest":
        d.maybe(nearest_mode=d.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"))
    else:
        d.maybe(antialias=d.flag(), exclude_outside=int(d.get("mode") == "cubic" and d.flag()))
        d.maybe(cubic_coeff_a=d.pick(-0.5, -0.75))
    extra = {11: ["tf_half_pixel_for_nn"], 19: ["half_pixel_symmetric"]}.get(d.version, [])
    extra += ["tf_crop_and_resize"] * is_float(d.type())
    d.maybe(coordinate_transformation_mode=d.pick(*TRANSFORMS, *extra))


def _by_parts(d: Draw, x: np.ndarray, others: list[np.ndarray | None]) -> np.ndarray:
    """The oracles drop imaginary parts."""
    if x.dtype.kind != "c":
        return outputs_as(d, d.op, [x, *others])[0]
    return _by_parts(d, x.real, others) + 1j * _by_parts(d, x.imag, others)


def _judge_by_lengths(d: Draw, x: np.ndarray, lengths: list[int], scales: list[float]) -> None:
    """The reference goes by the unrounded lengths where only the rounded ones count."""
    sizes = np.multiply(lengths, scales).astype(np.int64)
    transform = d.get("coordinate_transformation_mode")
    if transform != "tf_crop_and_resize" and sizes.tolist() == lengths:
        d.expected = [x]
    elif transform in ("align_corners", "tf_crop_and_resize"):
        d.attributes.pop("antialias", None)  # Its filter's width does follow the scale.
        others = [d.inputs[1], np.float32([]) if d.version == 11 else None, sizes]
        d.expected = [_by_parts(d, x, others)]


def _resize(d: Draw) -> None:
    _resize_modes(d)
    x = _image(d, d.pick(1, 2, 2, 3))
    d.maybe(axes=[d.signed(int(axis), x.ndim) for axis in d.rng.permutation(range(2, x.ndim))])
    axes = [axis % x.ndim for axis in d.get("axes", range(x.ndim))]
    choices = [scale for scale in SCALES if scale >= 1 or d.op == "Resize"]
    scales = [float(d.pick(*choices)) if axis > 1 else 1.0 for axis in axes]
    if d.version < 11:
        d.amend(judge="onnxruntime")  # The reference lacks these versions.
        d.operand("scales", scales)
        return
    if d.get("coordinate_transformation_mode") == "tf_crop_and_resize":
        d.maybe(extrapolation_value=7.0)
        starts = [d.integer(-1, 3) / 8 * (axis > 1) for axis in axes]
        d.given(starts + [1 + d.integer(-3, 1) / 8 * (axis > 1) for axis in axes])
    else:
        d.given([]) if d.version == 11 else d.skip()
    if d.chance():
        d.given(scales)
        _judge_by_lengths(d, x, [x.shape[axis] for axis in axes], scales)
        return
    d.given([]) if d.version == 11 else d.skip()
    d.given([d.integer(1, 12) if axis > 1 else x.shape[axis] for axis in axes])
    if "axes" in d.attributes:
        d.maybe(keep_aspect_ratio_policy=d.pick("stretch", "not_larger", "not_smaller"))


def _judge_parts_apart(d: Draw) -> None:
    x, *others = d.inputs
    if x.dtype.kind == "c" and d.expected is None:
        d.expected = [_by_parts(d, x, others)]


@draws("Resize Upsample", **OPEN, as_float=True, coarsest="float32")
def resize(d: Draw) -> None:
    _resize(d)
    _judge_parts_apart(d)


@draws("GridSample", **PEER, as_float=True)
def grid_sample(d: Draw) -> None:
    spatial = d.pick(2, 2, 3) if d.version >= 20 else 2
    prefix = "bi" * (d.version < 20)
    if is_float(d.type()):
        d.maybe(mode=d.pick(prefix + "linear", "nearest", *[prefix + "cubic"] * (spatial == 2)))
        d.types["T2"] = d.type()
    else:
        d.set(mode="nearest")
    d.maybe(padding_mode=d.pick("zeros", "border", "reflection"), align_corners=d.flag())
    x = _image(d, spatial)
    d.input([len(x), *d.integers(1, 4, spatial), spatial], d.pick((-1, 1), (-3, 3)))
    _judge_parts_apart(d)


@draws("AffineGrid", coarsest="float32")
def affine_grid(d: Draw) -> None:
    spatial, batch = d.integer(2, 3), d.integer(1, 3)
    d.input([batch, spatial, spatial + 1], (-2, 2))
    d.given([batch, 3, *d.integers(2, 7, spatial)])
    d.maybe(align_corners=d.flag())


@draws("RoiAlign MaxRoiPool", **PEER, like_opset=21)
def regions(d: Draw) -> None:
    x = _image(d, 2)
    count = d.integer(0, 4)
    corners = d.rng.integers(-4, 24, (count, 2)) / 4
    boxes = np.hstack([corners, corners + d.rng.integers(0, 24, (count, 2)) / 4])
    images = d.rng.integers(len(x), size=(count, 1))
    d.maybe(spatial_scale=d.pick(0.5, 1.0, 0.75))
    if d.op == "MaxRoiPool":
        d.given(np.hstack([images, boxes]))
        d.set(pooled_shape=d.integers(1, 4, 2))
        return
    d.given(boxes)
    d.given(images.ravel())
    d.maybe(output_height=d.integer(1, 4), output_width=d.integer(1, 4), mode=d.pick("avg", "max"))
    d.maybe(sampling_ratio=d.integer(0, 3))
    d.maybe(coordinate_transformation_mode=d.pick("half_pixel", "output_half_pixel"))


@draws("DFT", **OPEN)
def dft(d: Draw) -> None:
    shape = d.shape(2, 3, empty=False)
    d.maybe(inverse=d.flag(), onesided=d.flag())
    axis = d.signed(d.integer(1, len(shape) - 1), len(shape) + 1)
    shape[axis % (len(shape) + 1)] += 1
    d.input([*shape, 1 + d.get("inverse") if d.get("onesided") else d.integer(1, 2)])
    d.maybe_given(d.size(False) + 1)
    d.operand("axis", axis)


@draws("STFT", **OPEN)
def stft(d: Draw) -> None:
    frame = d.size(False) + 1
    d.set(onesided=d.flag())
    d.input(
        [d.integer(1, 2), frame + d.integer(0, 20), 1 if d.get("onesided") else d.integer(1, 2)]
    )
    d.given(d.integer(1, 6))
    if d.maybe_input([frame]) is None or d.chance():
        d.given(frame)


@draws("HannWindow HammingWindow BlackmanWindow", coarsest="float32")
def window(d: Draw) -> None:
    d.given(d.size(False) + 1)
    d.maybe(periodic=d.flag(), output_datatype=type_number(d.type("T2", is_float)))


@draws("MelWeightMatrix", judge="onnxruntime")
def mel_weight_matrix(d: Draw) -> None:
    for value in d.integer(1, 10), d.integer(16, 200), d.pick(8000, 16000):
        d.given(value)
    d.input([], (0, 300))
    d.input([], (2000, 3900))
    d.maybe(output_datatype=type_number(d.type("T3", is_float)))
