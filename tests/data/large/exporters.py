"""Exports models from the Hugging Face Hub with the standard tools, once for each machine."""

import os
import subprocess
import tempfile
from pathlib import Path

from huggingface_hub import snapshot_download

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "isonnx")
PYTHON = CACHE / "exporters/bin/python"  # From tools/environments/exporters.yml.


def _run_python(*arguments: str | Path, folder: str | Path) -> None:
    # Or else a wheel loads the system's libstdc++, which may be too old for PyTorch.
    variables = os.environ | {"LD_LIBRARY_PATH": str(PYTHON.parents[1] / "lib")}
    variables["PYTHONPATH"] = str(Path(__file__).resolve().parents[1])
    subprocess.run([PYTHON, *arguments], cwd=folder, env=variables, check=True)


def _exported(name: str, *command: str | Path) -> Path:
    """Runs a module of the exporters' Python. Its last argument is the folder to fill."""
    folder = CACHE / "exported" / name
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _run_python("-m", *command, "result", folder=scratch)
            Path(scratch, "result").rename(folder)
    return folder


def with_optimum(repository: str, task: str, ending: str = "") -> Path:
    """A graph of standard operators, traced from PyTorch."""
    source = snapshot_download(repository)
    command = ["optimum.exporters.onnx", "--model", source, "--task", task, "--opset", "18"]
    return _exported(repository.replace("/", "--") + ending, *command, "--no-post-process")


def with_genai(repository: str, precision: str) -> Path:
    """A decoder made of ONNX Runtime's own operators."""
    source = snapshot_download(repository)
    command = ["onnxruntime_genai.models.builder", "-i", source, "-p", precision, "-e", "cpu", "-o"]
    return _exported(f"{repository.replace('/', '--')}--{precision}", *command)


def with_pytorch(name: str) -> Path:
    """One of the functions in networks/, as model.onnx and inputs.npz."""
    return _exported(f"networks--{name}", "networks", name)


def merge_decoders(first: Path, later: Path, target: Path) -> None:
    """As Transformers.js has them: the first step and the later ones are the branches of an If."""
    code = (
        "import sys, optimum.onnx\n"
        "optimum.onnx.merge_decoders(*sys.argv[1:3], save_path=sys.argv[3], strict=False)"
    )
    _run_python("-c", code, first, later, target, folder=target.parent)


def with_seeded_weights(family: str) -> Path:
    """One of the families in seeded_decoders.py."""
    return _exported(f"decoders--{family}", "large.seeded_decoders", family)
