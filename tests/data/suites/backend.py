"""Links to ONNX's own backend tests."""

import re
from pathlib import Path

from onnx.backend.test.loader import DATA_DIR

KINDS = ("node", "pytorch-converted", "pytorch-operator", "simple")

EXCUSED = (
    # They expect NumPy's random numbers.
    r"test_bernoulli.*|test_training_dropout(_default)?(_mask)?",
    # ImageDecoder's output depends on the codec library.
    r"test_image_decoder_.*",
    # They stop short of the last input, unlike PyTorch and ONNX Runtime, which align the corners.
    r"test_resize_downsample_scales_(linear|cubic)_align_corners",
    # Training operators.
    r"test_(adagrad|adam|momentum|nesterov_momentum|gradient_of)(_.*)?",
)


def write(folder: Path) -> None:
    for kind in KINDS:
        for test in Path(DATA_DIR, kind).iterdir():
            if not any(re.fullmatch(pattern, test.name) for pattern in EXCUSED):
                (folder / test.name).symlink_to(test)
