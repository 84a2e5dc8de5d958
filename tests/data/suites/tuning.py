"""With the real suite, the models that isonnx is profiled and tuned on."""

from pathlib import Path

from case import input_infos
from large import speech
from sklearn.ensemble import RandomForestClassifier
from suites import real
from timed import Source, write_timed, write_trees

NETWORKS = """
    squeezenet squeezenet-old densenet121 resnext26 csp_darknet
    mobilenet_v2 mobilenet_v3_small shufflenet_v2 convnext_atto
    swin_tiny deit_tiny ssdlite lraspp unet style_transfer fsrcnn espcn
    bilstm_tagger tiny_mlp mpnet
    mobilenet_v2-fp16 deit_tiny-q8 bilstm_tagger-q8
    mobilenet_v2-qlinear squeezenet-qlinear mobilenet_v2-qdq
"""


def _resnet50(_: str) -> Source:
    image = real.cat_picture(real.IMAGENET_MEAN, real.IMAGENET_DEVIATION)
    return real.resnet50_model(), {"pixel_values": image}


def _minilm(_: str) -> Source:
    model = real.minilm_model()
    names = [info.name for info in input_infos(model)]
    return model, dict(zip(names, real.minilm_inputs()[2], strict=True))


def write(folder: Path) -> None:
    for name in NETWORKS.split():
        write_timed(folder, name)
    for name in "resnet50-qlinear", "resnet50-qdq":
        write_timed(folder, name, _resnet50)
    write_timed(folder, "minilm-fp16", _minilm)
    speech.write_whisper_encoder(folder)
    speech.write_piper(folder)
    write_trees(folder / "random-forest", RandomForestClassifier(max_depth=10, random_state=0))
