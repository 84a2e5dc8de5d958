"""Transformers, speech models and quantized decoders. They are too big for CI."""

from pathlib import Path

from large import decoders, encoders, speech


def write(folder: Path) -> None:
    for family in (encoders, speech, decoders):
        family.write(folder)
