"""The benchmark's sweep: every operator alone, at sizes and in forms that users bring."""

import inspect
import re
from pathlib import Path

from sweep import elementwise, movement, products, quantized, reductions, tables

MANUAL = Path(__file__).resolve().parents[3] / "docs/operators.md"
# ONNX Runtime's JavaScript packages pass no maps, and it does not load opset 27.
WITHOUT_PEER = {"CastMap", "DictVectorizer", "ZipMap", "CausalConvWithState"}


def write(folder: Path) -> None:
    missing = set(re.findall(r"^\| (\w+) \| \d", MANUAL.read_text(), re.MULTILINE)) - WITHOUT_PEER
    for module in elementwise, movement, products, quantized, reductions, tables:
        for _, family in inspect.getmembers(module, inspect.isgeneratorfunction):
            for row in family():
                row.write(folder / row.label)
                missing -= set(re.findall(r"\w+", row.nodes))
    if missing:
        raise ValueError(f"the sweep has no row for {', '.join(sorted(missing))}")
