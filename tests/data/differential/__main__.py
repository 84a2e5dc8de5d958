"""Writes the differential suite for another seed, or shows what the oracles say about one case."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import onnx.printer
from differential.generate import VERSIONS, draw_trial, write_cases
from differential.judge import Verdict, verdicts
from differential.models import build_model


def explain(name: str, seed: int) -> None:
    operator, number = name.rsplit("_", 1)
    _, draw, types = draw_trial(operator, seed, int(number))
    print(onnx.printer.to_text(build_model(draw, draw.inputs, lambda: "fixed")[0]))
    for index, value in enumerate(draw.inputs):
        print(f"x{index} = {value!r}")
    for answer in verdicts(draw, types):
        print(f"{answer.oracle}: {answer.outputs}" if isinstance(answer, Verdict) else answer)


def main() -> None:
    parser = argparse.ArgumentParser(prog="differential.sh", description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=100, help="cases for each operator")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--output", type=Path, help="a new folder, to be used as ISONNX_CASES")
    action.add_argument("--explain", metavar="CASE", help="a case such as Conv_3")
    parser.add_argument("operators", nargs="*", help="default: all")
    arguments = parser.parse_args()
    if unknown := set(arguments.operators) - set(VERSIONS):
        parser.error(f"no such operator: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    if arguments.explain:
        np.set_printoptions(threshold=200, linewidth=160)
        explain(arguments.explain, arguments.seed)
        return
    folder = arguments.output / "differential"
    folder.mkdir(parents=True)
    write_cases(folder, arguments.operators or list(VERSIONS), arguments.seed, arguments.count)
    (folder / "sources.sha256").touch()


main()
