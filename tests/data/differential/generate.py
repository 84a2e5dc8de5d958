"""Draws and judges the cases of an operator."""

import contextlib
import importlib
import pkgutil
import warnings
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from case import DataSet, write_case
from differential.draw import GENERATORS, Draw, opsets_by_operator
from differential.judge import Unjudged, Verdict, best_verdict
from differential.models import build_model, declared_type, infer_outputs
from differential.vendor import vendor_opsets

for family in pkgutil.iter_modules([str(Path(__file__).with_name("families"))]):
    importlib.import_module(f"differential.families.{family.name}")

VERSIONS = opsets_by_operator() | vendor_opsets(GENERATORS)
del VERSIONS["ImageDecoder"]  # Its output depends on the codec library.


class Trial(NamedTuple):
    name: str
    draw: Draw
    types: list[onnx.TypeProto]


def draw_trial(operator: str, seed: int, number: int) -> Trial:
    rng = np.random.default_rng([seed, zlib.crc32(operator.encode()), number])
    versions = VERSIONS[operator]
    schema, opsets = versions[0 if rng.random() < 0.4 else rng.integers(len(versions))]
    generator, rules = GENERATORS[operator]
    draw = Draw(rng, schema, opsets[rng.integers(len(opsets))], rules)
    with contextlib.suppress(Unjudged):
        generator(draw)
    return Trial(f"{operator}_{number}", draw, infer_outputs(draw))


def _write_trial(folder: Path, trial: Trial, verdict: Verdict) -> None:
    draw = trial.draw
    # The first tensor is never constant, so that the node is not folded away.
    constants = iter([False] + [draw.chance() for _ in draw.inputs])
    model, feeds = build_model(
        draw, draw.inputs, lambda: "constant" if next(constants) else draw.pick("fixed", "symbolic")
    )
    for info, value, inferred in zip(model.graph.output, verdict.outputs, trial.types, strict=True):
        info.type.CopyFrom(declared_type(value, inferred))
    model.doc_string = f"Judged by {verdict.oracle}"
    write_case(folder / trial.name, model, [DataSet(feeds, verdict.outputs)], verdict.tolerance)


def write_cases(folder: Path, operators: list[str], seed: int, count: int) -> None:
    """Writes `count` cases for each operator, less the few that no oracle can judge."""
    for operator in operators:
        judged = 0
        for number in range(count):
            with warnings.catch_warnings(action="ignore"):
                trial = draw_trial(operator, seed, number)
                verdict = best_verdict(trial.draw, trial.types)
            if verdict:
                _write_trial(folder, trial, verdict)
                judged += verdict.oracle != "shape inference alone"
        if 2 * judged < count:
            raise RuntimeError(f"the oracles judged only {judged} of {count} draws of {operator}")
