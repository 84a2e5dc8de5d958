"""ONNX Runtime's fused and quantized products, and the operators that its quantizer emits."""

import ml_dtypes
import numpy as np
from differential.draw import Draw, draws
from differential.families.products import matmul_shapes
from differential.families.windows import draw_channels, draw_window
from differential.models import build_model
from differential.values import Specials
from oracles import run_onnxruntime

VENDOR = {"judge": "onnxruntime", "infers": "schema", "specials": Specials.NONE}
BYTES = (-128, 255)
SCALES = (0.02, 0.2)
FLOAT = np.dtype(np.float32)


def _single_or_half(d: Draw, parameter: str) -> None:
    d.type(parameter, lambda dtype: dtype in (np.float32, np.float16))


def _bytes(d: Draw, shape: list[int], optional: bool = False) -> None:
    (d.maybe_input if optional else d.input)(shape, BYTES)


def _weights(d: Draw, shape: list[int]) -> None:
    """Of 7 bits, since onnxruntime's sums of two full products saturate on AVX2."""
    d.input(shape, (-64, 63))


def _sizes(d: Draw) -> tuple[int, int, int]:
    return d.size(False), d.size(False), d.size(False)


@draws("MicrosoftFusedMatMul", **VENDOR)
def fused_matmul(d: Draw) -> None:
    _single_or_half(d, "T")
    shapes = matmul_shapes(d, vectors=False)
    d.maybe(alpha=d.real(-2, 2), transA=d.flag(), transB=d.flag())
    if len(shapes[0]) == len(shapes[1]) > 2:
        d.maybe(transBatchA=d.flag(), transBatchB=d.flag())
    for side, (*batch, rows, columns) in zip("AB", shapes, strict=True):
        if d.get(f"trans{side}"):
            rows, columns = columns, rows
        d.input([rows, *batch, columns] if d.get(f"transBatch{side}") else [*batch, rows, columns])


@draws("MicrosoftFusedConv", **VENDOR)
def fused_conv(d: Draw) -> None:
    d.types["T"] = FLOAT
    kernel, sizes = draw_window(d, d.pick(1, 2))
    groups, inputs, outputs = draw_channels(d, len(kernel))
    counts = {"Relu": 0, "Tanh": 0, "Sigmoid": 0, "LeakyRelu": 1, "HardSigmoid": 2, "Clip": 2}
    d.set(activation=d.pick(*counts))
    if count := counts[d.get("activation")]:
        d.set(activation_params=sorted(d.reals(0, 1, count)))
    d.input([1, groups * inputs, *sizes], (-1, 1))
    d.input([groups * outputs, inputs, *kernel], (-1, 1))
    d.maybe_input([groups * outputs], (-1, 1))
    if "auto_pad" in d.attributes and d.get("auto_pad") != "VALID":
        d.input([1, groups * outputs, *-(-np.array(sizes) // d.get("strides", 1))], (-1, 1))


@draws("MicrosoftMatMulNBits", **VENDOR)
def matmul_nbits(d: Draw) -> None:
    _single_or_half(d, "T1")
    d.types["T3"] = np.dtype(np.uint8)
    depth, columns = d.integer(1, 200), d.size(False)
    bits, block = d.pick(2, 4, 4, 8), d.pick(16, 32, 64, 128)
    blocks = -(-depth // block)
    d.set(K=depth, N=columns, bits=bits, block_size=block, accuracy_level=d.pick(0, 1, 4))
    if d.get("accuracy_level") == 4:
        d.amend(coarsest="bfloat16")  # onnxruntime has no 8-bit path for some of these shapes.
    d.input([*d.shape(1, 2, empty=False), depth], (-1, 1))
    _bytes(d, [columns, blocks, block * bits // 8])
    d.input([columns, blocks], SCALES)
    _bytes(d, [columns, -(-blocks * bits // 8)], optional=True)
    d.skip()
    d.maybe_input([columns], (-1, 1))


@draws("MicrosoftMatMulBnb4", **VENDOR)
def matmul_bnb4(d: Draw) -> None:
    _single_or_half(d, "T1")
    rows, depth, columns = _sizes(d)
    d.set(K=depth, N=columns, block_size=d.pick(16, 64), quant_type=d.flag())
    d.input([d.integer(1, 2), rows, depth])
    _bytes(d, [-(-depth * columns // 2)])
    d.input([-(-depth * columns // d.get("block_size"))], SCALES)


@draws("MicrosoftGatherBlockQuantized", **VENDOR)
def gather_blocks(d: Draw) -> None:
    _single_or_half(d, "T2")
    is_packed = d.type("T1", lambda t: t in (np.uint8, ml_dtypes.int4, ml_dtypes.uint4)) == np.uint8
    shape = [*d.shape(1, 2, empty=False), d.integer(1, 40)]
    rank = len(shape)
    d.set(bits=d.pick(2, 4, 8) if is_packed else 4, block_size=d.pick(16, 32))
    d.set(gather_axis=0 if is_packed else d.integer(-rank, rank - 1))
    d.set(quantize_axis=rank - 1 if is_packed else d.integer(-rank, rank - 1))
    _bytes(d, shape)
    length = shape[d.get("gather_axis")]
    d.input(d.integers(1, 3, d.integer(1, 2)), (-length, length - 1))
    in_byte = 8 // d.get("bits") if is_packed else 1
    shape[-1] *= in_byte
    shape[d.get("quantize_axis")] = -(-shape[d.get("quantize_axis")] // d.get("block_size"))
    d.input(shape, SCALES)
    _bytes(d, [*shape[:-1], -(-shape[-1] // in_byte)], optional=True)
    if not is_packed:  # onnxruntime's Python binding cannot feed 4-bit tensors.
        d.expected = run_onnxruntime(*build_model(d, d.inputs, lambda: "constant"))


@draws("MicrosoftDynamicQuantizeMatMul", **VENDOR)
def dynamic_quantize_matmul(d: Draw) -> None:
    rows, depth, columns = _sizes(d)
    by_column = d.pick([], [columns])
    d.input([d.integer(1, 3), rows, depth])
    _weights(d, [depth, columns])
    d.input(by_column, SCALES)
    _bytes(d, by_column, optional=True)
    d.maybe_input([columns])


@draws("MicrosoftMatMulIntegerToFloat", **VENDOR)
def matmul_integer_to_float(d: Draw) -> None:
    d.types |= {"T1": np.dtype(np.uint8), "T3": FLOAT}
    rows, depth, columns = _sizes(d)
    by_column = d.pick([], [columns])
    _bytes(d, [d.integer(1, 3), rows, depth])
    _weights(d, [depth, columns])
    d.input([], SCALES)
    d.input(by_column, SCALES)
    _bytes(d, [], optional=True)
    _bytes(d, by_column, optional=True)
    d.maybe_input([columns])


@draws("MicrosoftQGemm", **VENDOR)
def qgemm(d: Draw) -> None:
    d.types["TA"] = d.types["TYZ"] = np.dtype(np.uint8)
    rows, depth, columns = _sizes(d)
    by_column = d.pick([], [columns])
    d.maybe(alpha=d.real(0.5, 2), transA=d.flag(), transB=d.flag())
    _bytes(d, [depth, rows] if d.get("transA") else [rows, depth])
    d.input([], SCALES)
    _bytes(d, [])
    _weights(d, [columns, depth] if d.get("transB") else [depth, columns])
    d.input(by_column, SCALES)
    _weights(d, by_column)
    d.maybe_input(d.pick([columns], [rows, columns]), (-999, 999))
    d.types["TY"] = d.pick(FLOAT, d.types["TYZ"])
    if d.types["TY"] != FLOAT:
        d.input([], (1, 5))
        _bytes(d, [])


def _parameters(d: Draw, dtype: np.dtype, scales: tuple[float, float] = SCALES) -> None:
    d.inputs += [d.tensor(FLOAT, [], scales), d.tensor(dtype, [], BYTES)]


def _quantized(d: Draw, shape: list[int], parameter: str = "T") -> None:
    d.inputs.append(d.tensor(d.type(parameter), shape, BYTES))
    _parameters(d, d.type(parameter))


@draws("MicrosoftQLinearAdd MicrosoftQLinearMul MicrosoftQLinearWhere", **VENDOR)
def qlinear_pair(d: Draw) -> None:
    shape = d.shape(1, 3, empty=False)
    if d.op == "QLinearWhere":
        d.input(shape)
    _quantized(d, shape)
    _quantized(d, d.broadcastable(shape))
    _parameters(d, d.type("T"))


@draws("MicrosoftQLinearSigmoid MicrosoftQLinearLeakyRelu MicrosoftQLinearSoftmax", **VENDOR)
def qlinear_activation(d: Draw) -> None:
    shape = d.shape(1, 3, empty=False)
    d.set(alpha=d.real(0, 1), opset=d.pick(11, 13), axis=d.integer(-len(shape), len(shape) - 1))
    _quantized(d, shape)
    if d.op == "QLinearSoftmax":  # onnxruntime takes the parameters that its quantizer gives.
        lowest = np.iinfo(d.type("T")).min
        d.inputs += [np.array(1 / 256, FLOAT), np.array(lowest, d.type("T"))]
        axis = d.get("axis")
        if np.prod(shape[axis:] if d.get("opset") < 13 else shape[axis]) == 1:
            d.expected = [np.full(shape, lowest + 255)]  # onnxruntime wraps a probability of 1.
    else:
        _parameters(d, d.type("T"), (0.004, 0.1))


@draws("MicrosoftQLinearAveragePool MicrosoftQLinearGlobalAveragePool", **VENDOR)
def qlinear_pool(d: Draw) -> None:
    sizes = d.integers(1, 6, 2) if "Global" in d.op else draw_window(d, d.pick(1, 2)).sizes
    d.set(channels_last=d.flag(), count_include_pad=0 if d.get("ceil_mode") else d.flag())
    channels = d.size(False)
    _quantized(d, [2, *sizes, channels] if d.get("channels_last") else [2, channels, *sizes])
    _parameters(d, d.type("T"))


@draws("MicrosoftQLinearConcat", **VENDOR)
def qlinear_concat(d: Draw) -> None:
    shape = d.shape(1, 3, empty=False)
    d.set(axis=d.integer(-len(shape), len(shape) - 1))
    _parameters(d, d.type("T8"))
    for _ in range(d.integer(1, 3)):
        shape[d.get("axis")] = d.integer(1, 4)
        _quantized(d, shape, "T8")


@draws("MicrosoftQuantizeLinear MicrosoftDequantizeLinear", **VENDOR)
def convert(d: Draw) -> None:
    real, integer = ("T1", "T2") if d.op == "QuantizeLinear" else ("T2", "T1")
    d.types[real] = FLOAT
    d.type(integer, lambda dtype: dtype.kind in "iu" and dtype != np.int32)
    shape = d.shape(1, 3, empty=False)
    d.maybe(axis=d.integer(0, len(shape) - 1))
    along = [shape[d.get("axis")]] if "axis" in d.attributes else []
    d.input(shape, (-99, 99))
    d.input(along, SCALES)
    _bytes(d, along)
