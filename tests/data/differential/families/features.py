"""The operators of ai.onnx.ml that prepare features and labels."""

import numpy as np
from differential.draw import Draw, draws
from differential.models import tensor_type
from differential.values import WORDS, Specials, is_float, type_number
from onnx import helper, numpy_helper

PEER = {"judge": "onnxruntime"}
EXACT = {"exact": True, **PEER}
SUFFIXES = {"object": "string", "int64": "int64", "float32": "float"}


def _distinct(d: Draw, dtype: type | np.dtype) -> np.ndarray:
    pool = WORDS if np.dtype(dtype) == np.object_ else np.arange(-5, 6).astype(dtype)
    return d.rng.permutation(pool)[: d.integer(1, 8)]


def _keys(d: Draw) -> None:
    """An input of which some elements are among those of _distinct()."""
    d.given(d.tensor(object if d.type() == np.object_ else np.int8, d.shape(1, 3), (-6, 6)))


def _map_input(d: Draw, keys: np.ndarray, values: np.ndarray) -> None:
    declared = helper.make_map_type_proto(type_number(keys.dtype), tensor_type(values.dtype, []))
    d.typed_input(dict(zip(keys.tolist(), values.tolist(), strict=True)), declared)


@draws("ArrayFeatureExtractor", **EXACT)
def array_feature_extractor(d: Draw) -> None:
    x = d.input(d.shape(2, 3, empty=False))
    d.input(d.shape(1, 1, empty=False), (0, x.shape[-1] - 1))


@draws("Binarizer", exact=True, defines_nonfinite=False)
def binarizer(d: Draw) -> None:
    d.input(d.shape())
    d.maybe(threshold=d.pick(0.5, 1.0, -2.0))


@draws("CastMap", **EXACT)
def cast_map(d: Draw) -> None:
    keys = np.unique(d.rng.integers(8, size=d.integer(1, 6)))
    numbers = d.tensor(np.int64, keys.shape, (-9, 9))
    has_text = d.chance()
    values = numbers.astype(str).astype(object) if has_text else numbers.astype(np.float32) / 2
    order = d.rng.permutation(len(keys))
    _map_input(d, keys[order], values[order])
    d.set(cast_to=d.pick("TO_FLOAT", "TO_INT64", *["TO_STRING"] * has_text))
    d.set(map_form=d.pick("DENSE", "SPARSE"), max_map=d.integer(8, 10))
    if has_text:  # Neither oracle takes such a map from Python.
        row = (
            numbers
            if d.get("map_form") == "DENSE"
            else np.bincount(keys, numbers, d.get("max_map"))
        )
        row = row.astype(np.int64)
        if d.get("cast_to") == "TO_STRING":
            d.shapes_only = d.get("map_form") == "SPARSE"  # ONNX names no filler for strings.
            row = row.astype(str)
        d.expected = [row[np.newaxis]]


@draws("CategoryMapper", **EXACT)
def category_mapper(d: Draw) -> None:
    words = _distinct(d, object).tolist()
    d.set(cats_strings=words, cats_int64s=d.rng.permutation(range(-5, 6))[: len(words)].tolist())
    d.maybe(default_int64=42, default_string="other")
    _keys(d)


@draws("DictVectorizer", **EXACT)
def dict_vectorizer(d: Draw) -> None:
    has_words = d.chance()
    vocabulary = _distinct(d, object if has_words else np.int64)
    d.set(**{f"{SUFFIXES[vocabulary.dtype.name]}_vocabulary": vocabulary.tolist()})
    keys = d.rng.permutation(vocabulary)[: d.integer(1, len(vocabulary))]
    dtype = d.pick(np.float32, np.float64, np.int64 if has_words else object)
    _map_input(d, keys, d.tensor(dtype, keys.shape))
    row = [d.inputs[0].get(key, "" if dtype is object else 0) for key in vocabulary.tolist()]
    d.expected = [np.array([row], dtype)]


@draws("FeatureVectorizer", **EXACT)
def feature_vectorizer(d: Draw) -> None:
    rows, widths = d.size(False), d.integers(1, 5, d.integer(1, 3))
    for width in widths:
        d.input([rows, d.pick(width, d.integer(1, 6))])
    d.set(inputdimensions=widths)


@draws("Imputer", **EXACT)
def imputer(d: Draw) -> None:
    x = d.input(d.shape(1, 2, empty=False))
    count = d.pick(1, x.shape[-1])
    missing = d.pick(0.0, 1.5, np.nan) if is_float(x.dtype) else d.integer(-1, 1)
    x[d.rng.random(x.shape) < 0.3] = missing
    if is_float(x.dtype):
        d.set(imputed_value_floats=d.reals(-3, 3, count), replaced_value_float=missing)
    else:
        d.set(imputed_value_int64s=d.integers(-9, 9, count), replaced_value_int64=missing)
    fills = d.get("imputed_value_floats") or d.get("imputed_value_int64s")
    d.expected = [np.where(np.isnan(x) if np.isnan(missing) else x == missing, fills, x)]


@draws("LabelEncoder", **EXACT, specials=Specials.NONE)
def label_encoder(d: Draw) -> None:
    if d.version == 1:
        d.set(classes_strings=_distinct(d, object).tolist())
        d.set(**({"default_int64": 42} if d.type() == np.object_ else {"default_string": "other"}))
        _keys(d)
        return
    keys = _distinct(d, d.type("T1"))
    values = d.tensor(d.type("T2"), keys.shape)
    default = d.tensor(values.dtype, [1])
    for role, array in ("keys", keys), ("values", values):
        if array.dtype.name in SUFFIXES and (d.version < 4 or d.chance()):
            d.set(**{f"{role}_{SUFFIXES[array.dtype.name]}s": array.tolist()})
        else:
            d.set(**{f"{role}_tensor": numpy_helper.from_array(array)})
    if "values_tensor" in d.attributes:
        d.set(default_tensor=numpy_helper.from_array(default))
    else:
        d.maybe(**{f"default_{SUFFIXES[values.dtype.name]}": default.item()})
    _keys(d)


@draws("Normalizer", **PEER, defines_nonfinite=False, specials=Specials.NONE)
def normalizer(d: Draw) -> None:
    x = d.input(d.shape(1, 2, empty=False), (0, 9))
    x[d.rng.random(x.shape) < 0.2] = 0
    d.set(norm=d.pick("MAX", "L1", "L2"))
    if d.get("norm") != "MAX":
        x[d.rng.random(x.shape) < 0.3] *= -1


@draws("OneHotEncoder", **EXACT, as_float=True)
def one_hot_encoder(d: Draw) -> None:
    if d.type() == np.object_:
        d.set(cats_strings=_distinct(d, object).tolist())
    else:
        d.set(cats_int64s=_distinct(d, np.int64).tolist())
    _keys(d)


@draws("Scaler", **PEER)
def scaler(d: Draw) -> None:
    count = d.pick(1, d.input(d.shape(1, 2, empty=False)).shape[-1])
    d.set(offset=d.reals(-3, 3, count), scale=d.reals(-3, 3, count))


@draws("ZipMap", **EXACT)
def zip_map(d: Draw) -> None:
    labels = _distinct(d, d.pick(object, np.int64))
    d.set(**{f"classlabels_{SUFFIXES[labels.dtype.name]}s": labels.tolist()})
    d.input([d.size(False), len(labels)])
