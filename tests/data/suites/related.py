"""The rules behind the reported cases, in related operators and types.

Each generator in related/ is one rule, and yields its variants.
"""

import inspect
from pathlib import Path

import numpy as np
from case import DataSet, Tolerance, write_case
from related import rounding, special_values, structure


def write(folder: Path) -> None:
    for module in (rounding, special_values, structure):
        for name, rule in inspect.getmembers(module, inspect.isgeneratorfunction):
            with np.errstate(all="ignore"):
                variants = list(rule())
            for variant in variants:
                data = DataSet(list(variant.inputs.values()), list(variant.outputs.values()))
                place = folder / f"{name.replace('_', '-')}-{variant.label}"
                write_case(place, variant.model(), [data], Tolerance(ulps=variant.ulps))
