import ml_dtypes
import numpy as np
from differential import contract
from differential.draw import Draw, draws
from differential.families.products import matmul_shapes
from differential.families.windows import draw_batch, draw_channels, draw_window, padded_outputs
from differential.values import Specials, is_float, is_integer, type_number
from onnx.numpy_helper import saturate_cast
from onnx.reference.ops.op_cast import cast_to

EXACT = {"exact": True, "widens": False, "specials": Specials.FINITE}
BYTES = (-128, 255)


def _scale_shape(d: Draw, shape: tuple[int, ...]) -> list[int]:
    """For the whole tensor, along an axis, or by blocks."""
    if not shape or not d.has("axis") or d.chance(0.3):
        return []
    d.set(axis=d.axis(len(shape)))
    axis = d.get("axis")
    if not d.has("block_size") or d.chance():
        return [shape[axis]]
    d.set(block_size=d.integer(2, 4))
    sizes = list(shape)
    sizes[axis] = -(-shape[axis] // d.get("block_size"))
    return sizes


def _spread(d: Draw, values: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Scales or zero points as float32, ready to broadcast against x."""
    values = values.astype(np.float32)
    if values.ndim and (block := d.get("block_size")):
        axis = d.get("axis")
        return values.take(np.arange(x.shape[axis]) // block, axis)
    return values.reshape(-1, *[1] * (~d.get("axis") % x.ndim)) if values.ndim else values


def _scales(d: Draw, shape: list[int]) -> None:
    if is_float(d.type()) and d.chance():
        d.input(shape, (0.02, 0.5))
    else:  # Powers of two make ties.
        d.given(2.0 ** d.rng.integers(-5 if is_float(d.type()) else 0, 3, shape))


def _zero_points(d: Draw, shape: list[int]) -> None:
    dtype = d.type()
    d.input(shape, (-99, 99) if is_integer(dtype) and dtype != np.int32 else (0, 0))


@draws("QuantizeLinear", **EXACT, like_opset=25)
def quantize(d: Draw) -> None:
    x = d.input(d.shape(), d.pick(None, (-300, 300)))
    if d.version >= 23:
        d.types["T2"] = x.dtype
    shape = _scale_shape(d, x.shape)
    _scales(d, shape)
    d.maybe(saturate=d.flag())
    if d.chance(0.7):
        _zero_points(d, shape)
    else:
        d.maybe(output_dtype=type_number(d.type()))
    has_zero_point = len(d.inputs) == 3
    target = d.type(d.schema.inputs[2].type_str)
    if is_float(target) and (has_zero_point or d.get("output_dtype")):
        # A zero point clears -0. The reference never adds it for float8, and always for float4.
        steps = x.astype(np.float32) / _spread(d, d.inputs[1], x)
        steps = steps.astype(x.dtype).astype(np.float32) if is_float(x.dtype) else steps
        steps = steps + 0 if has_zero_point else steps
        d.expected = [cast_to(steps, type_number(target), d.get("saturate"))]


@draws("DequantizeLinear", **EXACT)
def dequantize(d: Draw) -> None:
    x = d.input(d.shape(), None if is_float(d.type()) else (-40000, 70000))
    shape = _scale_shape(d, x.shape)
    _scales(d, shape)
    if d.version >= 23 and (d.inputs[1].dtype == ml_dtypes.float8_e8m0fnu or d.chance(0.3)):
        d.set(output_dtype=type_number(d.type("T3")))
    if d.chance(0.7):
        _zero_points(d, shape)
    scale, zero_point = (_spread(d, v, x) for v in [*d.inputs, np.zeros(())][1:3])
    d.expected = [(x.astype(np.float32) - zero_point) * scale]


@draws("DynamicQuantizeLinear", **EXACT)
def dynamic_quantize(d: Draw) -> None:
    d.input(d.shape(1, empty=False), d.pick(None, (1, 9), (-9, -1)))
    d.outputs = [True] * 3


@draws("MatMulInteger", **EXACT)
def matmul_integer(d: Draw) -> None:
    left, right = matmul_shapes(d)
    d.input(left, BYTES)
    d.input(right, BYTES)
    d.maybe_input(d.pick([], [1], [*left[:-1], 1] if len(left) > 1 else []), BYTES)
    d.maybe_input(d.pick([], [1], right[-1:] if len(right) == 2 else []), BYTES)


def _quantized_operand(d: Draw, shape: list[int], scale_shape: list[int]) -> None:
    d.input(shape, BYTES if is_integer(d.type()) else (-99, 99))
    d.given(2.0 ** d.rng.integers(-6, -3, scale_shape))  # Exact, so any order gives one result.
    _zero_points(d, scale_shape)


def _less(x: np.ndarray, zero_points: np.ndarray | None, axis: int) -> np.ndarray:
    zero_points = np.zeros(1) if zero_points is None else zero_points.astype(np.float64)
    return x.astype(np.float64) - zero_points.reshape(-1, *[1] * (x.ndim - 1 - axis % x.ndim))


def _requantize(d: Draw, real: np.ndarray) -> None:
    """Draws the result's scale and zero point. The oracles lack most combinations of types."""
    steps = real / float(d.given(2.0 ** d.integer(-2, 1)))
    _zero_points(d, [])
    dtype = d.inputs[-1].dtype
    if is_integer(dtype):
        d.expected = [contract.to_integer(np.rint(steps) + d.inputs[-1].item(), dtype)]
    else:
        d.expected = [saturate_cast(steps + 0.0, dtype)]


@draws("QLinearMatMul", **EXACT)
def qlinear_matmul(d: Draw) -> None:
    left, right = matmul_shapes(d, vectors=False)
    _quantized_operand(d, left, d.pick([], [1]))
    _quantized_operand(d, right, d.pick([], right[-1:] if len(right) == 2 else []))
    a, a_scale, a_zero, b, b_scale, b_zero = map(contract.wide, d.inputs)
    _requantize(d, (_less(a, a_zero, -1) * a_scale) @ (_less(b, b_zero, -1) * b_scale))


@draws("ConvInteger QLinearConv", **EXACT, like_opset=22)
def integer_conv(d: Draw) -> None:
    kernel, sizes = draw_window(d)
    groups, inputs, outputs = draw_channels(d, len(kernel))
    image, weights = [draw_batch(d), groups * inputs, *sizes], [groups * outputs, inputs, *kernel]
    if d.op == "ConvInteger":
        x, w = d.input(image, BYTES), d.input(weights, BYTES)
        x_zero, w_zero = d.maybe_input([], BYTES), d.maybe_input(d.pick([], weights[:1]), BYTES)
        d.expected = padded_outputs(d, "Conv", [_less(x, x_zero, 0), _less(w, w_zero, 0)], kernel)
        return
    _quantized_operand(d, image, [])
    _quantized_operand(d, weights, d.pick([], weights[:1]))
    x, x_scale, x_zero, w, w_scale, w_zero = d.inputs
    bias = d.tensor(np.int32, weights[:1], (-9999, 9999)) * d.flag()
    (sums,) = padded_outputs(
        d, "Conv", [_less(x, x_zero, 0), _less(w, w_zero, 0), bias / 1], kernel
    )
    _requantize(d, sums * (x_scale * w_scale).reshape(-1, *[1] * len(kernel)))
    if bias.any():
        d.given(bias)
