"""Transformers, speech models and quantized decoders. They are too big for CI."""

import logging
from pathlib import Path

from large import decoders, encoders, speech


def write(folder: Path) -> None:
    logging.disable(logging.INFO)  # The quantizers report on every node.
    for family in (encoders, speech, decoders):
        family.write(folder)
