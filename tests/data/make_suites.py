"""Writes test suites as folders of cases. A suite whose sources have not changed is left alone."""

import argparse
import hashlib
import importlib
import shutil
import tempfile
from pathlib import Path

import onnx

HERE = Path(__file__).resolve().parent

# Each suite is the module of that name in suites/, and is made from these other files too.
SOURCES: dict[str, list[str]] = {
    "backend": [],
    "light": [],
    "reported": ["../cases/*/*"],
    "related": ["related/*.py", "differential/contract.py", "differential/values.py"],
    "corrections": ["judged.py", "oracles.py"],
    "kernels": ["judged.py", "oracles.py"],
    "real": ["inputs/*", "downloads.py", "resnet.py", "oracles.py"],
    "exports": [],
    "differential": ["differential/**/*.py", "oracles.py"],
    "large": ["inputs/*", "large/*.py", "forms.py", "suites/real.py", "oracles.py"],
    "tuning": ["networks/*.py", "timed.py", "forms.py", "large/speech.py", "resnet.py"],
    "check": ["networks/*.py", "timed.py", "forms.py"],
    "operators": ["sweep/*.py", "judged.py", "../../docs/operators.md"],
    "decoders": ["large/*.py", "forms.py"],
}
ON_REQUEST = ("large", "tuning", "check", "operators", "decoders")
DEFAULT_SUITES = [suite for suite in SOURCES if suite not in ON_REQUEST]


def source_digest(suite: str) -> str:
    digest = hashlib.sha256(onnx.__version__.encode())
    for pattern in ["requirements.txt", "case.py", f"suites/{suite}.py", *SOURCES[suite]]:
        for path in sorted(HERE.glob(pattern)):
            digest.update(path.relative_to(HERE).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()


def update(suite: str, output: Path) -> None:
    folder = output / suite
    stamp = folder / "sources.sha256"
    digest = source_digest(suite)
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Making the {suite} suite", flush=True)
    # Built aside and swapped in, so that an interrupted run leaves no partial suite.
    with tempfile.TemporaryDirectory(dir=output, prefix=".") as scratch:
        fresh = Path(scratch, "fresh")
        fresh.mkdir()
        importlib.import_module(f"suites.{suite}").write(fresh)
        (fresh / stamp.name).write_text(digest)
        if folder.exists():
            shutil.move(folder, Path(scratch, "stale"))
        fresh.rename(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True, help="the folder that holds suites")
    parser.add_argument(
        "suites", nargs="*", help=f"any of {', '.join(SOURCES)} (default: all but the last five)"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SOURCES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    arguments.output.mkdir(parents=True, exist_ok=True)
    for suite in arguments.suites or DEFAULT_SUITES:
        update(suite, arguments.output)


if __name__ == "__main__":
    main()
