"""One random node with its inputs, and the registry of the functions that draw them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
from case import Value
from differential.values import Specials, dtype_named, random_tensor
from onnx import defs

FIRST_OPSET = 7
LAST_OPSET = {"": 27, "ai.onnx.ml": 5, "ai.onnx.preview": 1}


@dataclass(frozen=True)
class Rules:
    """How an operator's results are judged. A draw may replace them for itself."""

    exact: bool = False  # In every bit, with -0 told from +0.
    judge: str = "reference"  # Or "onnxruntime". The other is asked if this one cannot answer.
    specials: Specials = Specials.NONFINITE
    # Where the specification leaves the effect of NaN and infinities open, only targets compare.
    defines_nonfinite: bool = True
    widens: bool = True  # The oracles may compute in a wider float type.
    as_float: bool = False  # They may also take the first input as float32, whatever its type.
    like_opset: int = 0  # An opset that means the same, for an oracle that lacks this one.
    coarsest: str = "float64"  # No more precision than this type's is asked for.
    infers: str = "shapes"  # Or "types", "schema" or "nothing", where ONNX's inference fails.


GENERATORS: dict[str, tuple[Callable[["Draw"], None], Rules]] = {}


def draws(operators: str, **rules: Any) -> Callable:
    """Registers a function that draws nodes of these operators."""

    def register(generator: Callable[["Draw"], None]) -> Callable[["Draw"], None]:
        GENERATORS.update(dict.fromkeys(operators.split(), (generator, Rules(**rules))))
        return generator

    return register


def opsets_by_operator() -> dict[str, list[tuple[defs.OpSchema, range]]]:
    """Each version of each operator, with the opsets in which it applies."""
    versions: dict[str, list] = {}
    ends: dict[str, int] = {}
    for schema in sorted(defs.get_all_schemas_with_history(), key=lambda s: -s.since_version):
        if schema.domain not in LAST_OPSET:
            continue
        first = max(schema.since_version, 1 if schema.domain else FIRST_OPSET)
        opsets = range(first, ends.get(schema.name, LAST_OPSET[schema.domain] + 1))
        ends[schema.name] = schema.since_version
        if opsets and not schema.deprecated:
            versions.setdefault(schema.name, []).append((schema, opsets))
    return versions


class Draw:
    def __init__(
        self, rng: np.random.Generator, schema: defs.OpSchema, opset: int, rules: Rules
    ) -> None:
        self.rng = rng
        self.schema = schema
        self.op = schema.name
        self.version = schema.since_version
        self.opset = opset
        self.rules = rules
        self.specials = rules.specials if self.chance(0.35) else Specials.NONE
        self.types: dict[str, np.dtype] = {}
        self.attributes: dict[str, Any] = {}
        self.inputs: list[Value] = []
        self.input_types: dict[int, onnx.TypeProto] = {}  # For inputs other than tensors.
        self.outputs: list[bool] = [True]  # Whether each is asked for.
        self.expected: list[Value] | None = None  # Where isonnx fixes what ONNX leaves open.
        self.shapes_only = False

    def amend(self, **rules: Any) -> None:
        self.rules = replace(self.rules, **rules)

    def chance(self, probability: float = 0.5) -> bool:
        return bool(self.rng.random() < probability)

    def integer(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high, endpoint=True))

    def integers(self, low: int, high: int, count: int) -> list[int]:
        return [self.integer(low, high) for _ in range(count)]

    def real(self, low: float, high: float) -> float:
        return float(np.float32(self.rng.uniform(low, high)))

    def reals(self, low: float, high: float, count: int) -> list[float]:
        return [self.real(low, high) for _ in range(count)]

    def pick(self, *options: Any) -> Any:
        return options[self.integer(0, len(options) - 1)]

    def flag(self) -> int:
        return self.integer(0, 1)

    def size(self, empty: bool = True) -> int:
        """A dimension: mostly small, and sometimes longer than a few vector registers."""
        if empty and self.chance(0.04):
            return 0
        return self.integer(8, 70) if self.chance(0.2) else self.integer(1, 5)

    def shape(self, least: int = 0, most: int = 4, empty: bool = True) -> list[int]:
        shape = [self.size(empty) for _ in range(self.integer(least, most))]
        while np.prod(shape) > 3000:
            shape[int(np.argmax(shape))] = self.integer(1, 5)
        return shape

    def broadcastable(self, shape: Sequence[int]) -> list[int]:
        """A shape that broadcasts to `shape`."""
        if self.chance(0.3):
            return list(shape)
        start = self.integer(0, len(shape)) if self.chance() else 0
        return [1 if self.chance(0.35) else size for size in shape[start:]]

    def signed(self, axis: int, rank: int) -> int:
        """Sometimes counts an axis from the end, where the opset allows it."""
        return axis - rank if self.opset >= 11 and axis < rank and self.chance(0.4) else axis

    def axis(self, rank: int) -> int:
        return self.signed(self.integer(0, rank - 1), rank)

    def axes(self, rank: int, least: int = 1) -> list[int]:
        chosen = self.rng.permutation(rank)[: self.integer(min(least, rank), rank)]
        return [self.signed(int(axis), rank) for axis in chosen]

    def allowed(self, parameter: str) -> list[np.dtype]:
        constraints = {c.type_param_str: c.allowed_type_strs for c in self.schema.type_constraints}
        names = re.findall(r"tensor\((\w+)\)", " ".join(constraints.get(parameter, [parameter])))
        return [dtype_named(name) for name in sorted(set(names))]

    def type(self, parameter: str = "", where: Callable = lambda _: True) -> np.dtype:
        """The type of a type parameter, by default the next input's. The first call draws it."""
        parameter = parameter or self._next_parameter()
        if parameter not in self.types:
            options = [dtype for dtype in self.allowed(parameter) if where(dtype)]
            common = np.float32 in options and self.chance(0.35)
            self.types[parameter] = np.dtype(np.float32) if common else self.pick(*options)
        return self.types[parameter]

    def _next_parameter(self) -> str:
        return self.schema.inputs[min(len(self.inputs), len(self.schema.inputs) - 1)].type_str

    def tensor(
        self, dtype: np.dtype, shape: Sequence[int], bounds: tuple[float, float] | None = None
    ) -> np.ndarray:
        """Random values. Without bounds, special values may be among them."""
        specials = Specials.NONE if bounds else self.specials
        return random_tensor(self.rng, np.dtype(dtype), list(shape), bounds, specials)

    def given(self, values: Any) -> np.ndarray:
        """Appends an input with these values."""
        self.inputs.append(np.asarray(values).astype(self.type()))
        return self.inputs[-1]

    def input(self, shape: Sequence[int], bounds: tuple[float, float] | None = None) -> np.ndarray:
        return self.given(self.tensor(self.type(), shape, bounds))

    def skip(self) -> None:
        self.inputs.append(None)

    def maybe_input(
        self, shape: Sequence[int], bounds: tuple[float, float] | None = None
    ) -> np.ndarray | None:
        return self.input(shape, bounds) if self.chance(0.6) else self.skip()

    def maybe_given(self, values: Any) -> np.ndarray | None:
        return self.given(values) if self.chance(0.6) else self.skip()

    def typed_input(self, value: Value, declared: onnx.TypeProto) -> None:
        """Appends a sequence, a map, an optional, or a tensor whose type is not the schema's."""
        self.input_types[len(self.inputs)] = declared
        self.inputs.append(value)

    def has(self, attribute: str) -> bool:
        return attribute in self.schema.attributes

    def set(self, **attributes: Any) -> None:
        """Sets those of the attributes that this version has."""
        self.attributes |= {name: value for name, value in attributes.items() if self.has(name)}

    def maybe(self, **attributes: Any) -> None:
        """Like set(), but leaves some at their defaults."""
        self.set(**{name: value for name, value in attributes.items() if self.chance(0.7)})

    def get(self, name: str, absent: Any = None) -> Any:
        if name in self.attributes or not self.has(name):
            return self.attributes.get(name, absent)
        default = self.schema.attributes[name].default_value
        value = onnx.helper.get_attribute_value(default) if default.type else absent
        return value.decode() if isinstance(value, bytes) else value

    def operand(self, name: str, values: Any) -> None:
        """Passes what older versions take as an attribute and newer ones as an input."""
        if self.has(name):
            self.set(**{name: values})
        else:
            self.given(values)

    def ask_for_outputs(self, most: int) -> None:
        """Asks for the first output, and for some of the others."""
        self.outputs = [True] + [self.chance() for _ in range(most - 1)]
