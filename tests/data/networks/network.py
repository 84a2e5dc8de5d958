"""A PyTorch module with an example of its inputs, and the inputs that several modules share."""

from dataclasses import dataclass, field
from pathlib import Path

import skimage.data
import torch
from scipy.io import wavfile
from torch import Tensor, nn
from torch.nn import functional

SENTENCES = (
    "The ferry left the harbour an hour before dawn, carrying two lorries, a crate of hens and "
    "eleven passengers who had all missed the evening boat. Fog lay so thick on the water that the "
    "captain steered by the sound of the bell on the outer reef."
)


@dataclass
class Network:
    module: nn.Module
    inputs: dict[str, Tensor]
    dynamo: bool = False  # Whether torch.export makes the graph, or else TorchScript.
    free_axes: dict[int, str] = field(default_factory=lambda: {0: "batch"})


def pictures(size: int, count: int = 1) -> Tensor:
    """Public-domain and CC0 photographs from scikit-image, normalized as for ImageNet."""
    sources = (skimage.data.chelsea, skimage.data.astronaut, skimage.data.coffee)
    images = [torch.from_numpy(source()).permute(2, 0, 1)[None] / 255 for source in sources[:count]]
    batch = torch.cat([functional.interpolate(x, (size, size), mode="bilinear") for x in images])
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return (batch - mean) / deviation


def speech(samples: int) -> Tensor:
    _, signal = wavfile.read(Path(__file__).parents[1] / "inputs/speech.wav")
    return torch.from_numpy(signal[None, :samples] / 32768).float()


def calibrated(module: nn.Module, size: int) -> nn.Module:
    """Gives seeded weights' BatchNorms the statistics of photographs, and gains that are not 0."""
    module.eval()
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            nn.init.uniform_(layer.weight, 0.5, 1)
            nn.init.normal_(layer.bias, 0, 0.1)
            layer.momentum = 1
            layer.train()
    with torch.no_grad():
        module(pictures(size, 3))
    return module.eval()


def on_picture(module: nn.Module, size: int = 224, *, dynamo: bool = False) -> Network:
    return Network(module, {"image": pictures(size)}, dynamo)


def seeded(module: nn.Module, size: int = 224, *, dynamo: bool = False) -> Network:
    return on_picture(calibrated(module, size), size, dynamo=dynamo)
