"""Models that are timed, and never profiled or tuned on. The published figures are theirs.

Whoever tunes on one moves it to the tuning suite, and adds a new one of its kind here.
"""

from pathlib import Path

from sklearn.ensemble import GradientBoostingRegressor
from timed import write_timed, write_trees

NETWORKS = """
    resnet18 googlenet-old regnet_y efficientnet_b0 mnasnet
    tiny_vit dinov2_small detr deeplab segformer pix2pix esrgan
    gru_denoiser crnn policy_mlp distilbert e5_small t5_encoder wav2vec2 hifigan
    resnet18-fp16 distilbert-fp16 distilbert-q8 t5_encoder-q8
    resnet18-qlinear mnasnet-qlinear resnet18-qdq mnasnet-qdq
"""


def write(folder: Path) -> None:
    for name in NETWORKS.split():
        write_timed(folder, name)
    write_trees(folder / "boosted-trees", GradientBoostingRegressor(max_depth=6, random_state=0))
