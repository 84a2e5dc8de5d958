"""Checks what test_optimizer leaves in build/optimizer, after a native and a WebAssembly run.

Both targets must have saved the same bytes and computed the same random graphs. Wherever the
original passes onnx.checker or runs in onnxruntime, the saved model must do so too.

Usage: python tests/optimizer/check_saved.py CASES_FOLDER
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

sys.path.append(str(Path(__file__).resolve().parents[1] / "data"))
from case import input_infos
from oracles import run_onnxruntime

RECORDS = Path("build/optimizer")
SUITES = ("backend", "reported", "exports", "real")


def _read_value(path: Path, declared: onnx.TypeProto) -> object:
    proto, convert = {
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
        "map_type": (onnx.MapProto, numpy_helper.to_dict),
        "tensor_type": (onnx.TensorProto, numpy_helper.to_array),
    }[declared.WhichOneof("value")]
    return convert(proto.FromString(path.read_bytes()))


def _ones(declared: onnx.TypeProto) -> np.ndarray:
    # The random graphs call a free dimension of size 3 "n3".
    tensor = declared.tensor_type
    if not tensor.HasField("shape"):
        raise ValueError("the model does not tell this input's shape")
    shape = [int(size.dim_param[1:] or size.dim_value) for size in tensor.shape.dim]
    return np.ones(shape, helper.tensor_dtype_to_np_dtype(tensor.elem_type))


def _run(model: onnx.ModelProto, data: Path | None) -> None:
    inputs = [
        _read_value(data / f"input_{index}.pb", info.type) if data else _ones(info.type)
        for index, info in enumerate(input_infos(model))
    ]
    run_onnxruntime(model, inputs)


def _check(model: onnx.ModelProto, _data: Path | None) -> None:
    onnx.checker.check_model(model, full_check=True)


def _pairs(cases: Path) -> Iterator[tuple[Path, Path, Path | None]]:
    """The original, the saved model and the folder of inputs."""
    for suite in SUITES:
        for line in (RECORDS / "native" / f"{suite}.txt").read_text().splitlines():
            name = line.split()[0]
            saved = RECORDS / "native" / f"{name}.onnx"
            yield cases / name / "model.onnx", saved, cases / name / "test_data_set_0"
    for original in sorted((RECORDS / "native" / "random").glob("*.original.onnx")):
        yield original, original.with_name(original.name.replace(".original", "")), None


def _problem(
    judge: Callable[[onnx.ModelProto, Path | None], None], model: Path, data: Path | None
) -> str | None:
    try:
        judge(onnx.load(model), data)
    except Exception as error:  # Both libraries raise many kinds, with no common base.
        return str(error)
    return None


def _differences(name: str) -> list[str]:
    native, wasm = (
        (RECORDS / target / f"{name}.txt").read_text().splitlines() for target in ("native", "wasm")
    )
    print(f"{name}: compared {len(native)} native models with {len(wasm)} from WebAssembly")
    differing = {line.split()[0] for line in set(native) ^ set(wasm)}
    return [f"{name}: the targets differ on {item}" for item in sorted(differing)]


def main() -> int:
    failures = [failure for name in (*SUITES, "random") for failure in _differences(name)]
    passed: Counter[str] = Counter()
    for original, saved, data in _pairs(Path(sys.argv[1])):
        for name, judge in (("onnx.checker", _check), ("onnxruntime", _run)):
            if _problem(judge, original, data) is not None:
                continue
            problem = _problem(judge, saved, data)
            if problem is None:
                passed[name] += 1
            else:
                failures.append(f"{name} refuses {saved}: {problem}")
    print(f"Saved models that pass: {dict(passed)}", *failures, sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
