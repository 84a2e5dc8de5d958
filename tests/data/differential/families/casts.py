import ml_dtypes
import numpy as np
from differential import contract
from differential.draw import Draw, draws
from differential.values import Specials, is_float, is_integer, type_number
from onnx.reference.ops.op_cast import cast_to

NUMERALS = ["0", "-0", "1", "7", "-3", "100", "0.5", "-2.75", "1e-3", "1E2", "INF", "-inf", "NaN"]


def _bits(dtype: np.dtype) -> int:
    if is_integer(dtype):
        return ml_dtypes.iinfo(dtype).bits
    return ml_dtypes.finfo(dtype).bits if is_float(dtype) else 8 * dtype.itemsize


def _source(d: Draw, source: np.dtype, target: np.dtype) -> np.ndarray:
    shape = d.shape()
    if source == np.object_:
        texts = NUMERALS if is_float(target) else ["0", "1", "7", "100"]
        return np.array(d.rng.choice(texts, shape), object)
    if target == ml_dtypes.float8_e8m0fnu:  # The effect of a sign is not specified.
        return d.tensor(source, shape, (0.01, 100))
    if _bits(target) < 8 and is_integer(target):
        return d.tensor(source, shape, (-20, 20))
    return d.tensor(source, shape, d.pick(None, None, (-300, 300), (-7e4, 7e4), (-0.01, 0.01)))


def _converted(d: Draw, x: np.ndarray, target: np.dtype) -> np.ndarray:
    if x.dtype == np.object_:
        x = x.astype(np.float64 if is_float(target) else np.int64)
    elif _bits(x.dtype) < 8 and is_integer(x.dtype):
        x = x.astype(np.int8)
    if is_integer(target):
        if is_float(x.dtype):
            x = contract.to_integer(x, target if _bits(target) >= 8 else np.dtype(np.int64))
        return x.astype(target if _bits(target) >= 8 else np.int8).astype(target)
    if target == np.bool or target.itemsize >= 4:
        return contract.wide(x).astype(target)
    x = contract.to_odd_float32(x)
    if "fnuz" in target.name and d.version < 24:
        x = np.where(np.isinf(x), np.float32(np.nan), x)
    return cast_to(x, type_number(target), d.get("saturate", 1), d.get("round_mode", "up"))


@draws("Cast CastLike", exact=True, specials=Specials.ALL, widens=False)
def cast(d: Draw) -> None:
    source, target = d.type("T1"), d.type("T2")
    x = d.given(_source(d, source, target))
    d.set(to=type_number(target))
    d.maybe(saturate=d.flag(), round_mode=d.pick("up", "down", "nearest"))
    if d.op == "CastLike":
        d.input(d.shape(0, 1))
    if target != np.object_:
        d.expected = [_converted(d, x, target)]
    elif source == np.object_ or is_integer(source):
        texts = x if source == np.object_ else x.astype(np.int8 if _bits(source) < 8 else source)
        d.expected = [texts.astype(str).astype(object)]
    else:
        d.shapes_only = True  # ONNX does not say how a float is spelled.


@draws("BitCast", exact=True, specials=Specials.FINITE, widens=False)
def bit_cast(d: Draw) -> None:
    source = d.type("T1", lambda dtype: dtype != np.bool)
    target = d.type("T2", lambda dtype: _bits(dtype) == _bits(source) and dtype != np.bool)
    x = d.input(d.shape())
    d.set(to=type_number(target))
    d.expected = [x.view(target)]
