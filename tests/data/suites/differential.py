"""Random nodes of every operator, with what onnx.reference or onnxruntime gives."""

from pathlib import Path

from differential.generate import VERSIONS, write_cases


def write(folder: Path) -> None:
    write_cases(folder, list(VERSIONS), seed=0, count=12)
