"""Usage: python -m networks NAME FOLDER. Writes model.onnx and inputs.npz there."""

import sys
from pathlib import Path

import numpy as np
import torch
from networks import image_to_image, sequences, vision

name, folder = sys.argv[1], Path(sys.argv[2])
torch.manual_seed(0)
network = (vars(vision) | vars(image_to_image) | vars(sequences))[name]()
folder.mkdir()
torch.onnx.export(
    network.module.eval(),
    tuple(network.inputs.values()),
    folder / "model.onnx",
    input_names=list(network.inputs),
    opset_version=18 if network.dynamo else 17,
    dynamo=network.dynamo,
    external_data=False,
    dynamic_axes=None if network.dynamo else dict.fromkeys(network.inputs, network.free_axes),
)
np.savez(folder / "inputs.npz", **{name: x.numpy() for name, x in network.inputs.items()})
