"""Classifiers, detectors and segmenters. Those that are not `seeded` have trained weights."""

import timm
import transformers
from networks.network import Network, on_picture, pictures, seeded
from torch import Tensor, nn
from torchvision import models
from torchvision.models import detection, segmentation


class _Outputs(nn.Module):
    """Returns some of a module's named outputs."""

    def __init__(self, module: nn.Module, *names: str) -> None:
        super().__init__()
        self.module = module
        self.names = names

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        outputs = self.module(image)
        return tuple(outputs[name] for name in self.names)


class _Heads(nn.Module):
    """A torchvision detector, as far as its boxes and scores."""

    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.detector.head(list(self.detector.backbone(image).values())).values())


def squeezenet() -> Network:
    return seeded(models.squeezenet1_1())


def densenet121() -> Network:
    return seeded(models.densenet121())


def resnext26() -> Network:
    return seeded(timm.create_model("resnext26ts"), dynamo=True)


def csp_darknet() -> Network:
    return seeded(timm.create_model("cs3darknet_focus_s"), 320)


def resnet18() -> Network:
    return on_picture(timm.create_model("resnet18.a1_in1k", pretrained=True))


def googlenet() -> Network:
    return seeded(models.googlenet(aux_logits=False, init_weights=True))


def regnet_y() -> Network:
    return seeded(models.regnet_y_400mf(), dynamo=True)


def mobilenet_v2() -> Network:
    return seeded(models.mobilenet_v2())


def mobilenet_v3_small() -> Network:
    return seeded(models.mobilenet_v3_small(), dynamo=True)


def shufflenet_v2() -> Network:
    return seeded(models.shufflenet_v2_x1_0())


def convnext_atto() -> Network:
    return seeded(timm.create_model("convnext_atto"), dynamo=True)


def efficientnet_b0() -> Network:
    return seeded(timm.create_model("efficientnet_b0"), dynamo=True)


def mnasnet() -> Network:
    return seeded(models.mnasnet1_0())


def swin_tiny() -> Network:
    return seeded(models.swin_t())


def deit_tiny() -> Network:
    return seeded(timm.create_model("deit_tiny_patch16_224"), dynamo=True)


def tiny_vit() -> Network:
    return seeded(timm.create_model("tiny_vit_5m_224"))


def dinov2_small() -> Network:
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    return on_picture(_Outputs(model, "last_hidden_state"))


def ssdlite() -> Network:
    return seeded(_Heads(detection.ssdlite320_mobilenet_v3_large(weights_backbone=None)), 320)


def detr() -> Network:
    model = transformers.DetrForObjectDetection.from_pretrained(
        "facebook/detr-resnet-50", use_pretrained_backbone=False
    )
    return Network(_Outputs(model, "logits", "pred_boxes"), {"image": pictures(256)})


def lraspp() -> Network:
    return seeded(
        _Outputs(segmentation.lraspp_mobilenet_v3_large(weights_backbone=None), "out"), 320
    )


def deeplab() -> Network:
    model = segmentation.deeplabv3_mobilenet_v3_large(weights_backbone=None)
    return seeded(_Outputs(model, "out"), 256, dynamo=True)


def segformer() -> Network:
    model = transformers.SegformerForSemanticSegmentation(
        transformers.SegformerConfig(num_labels=19)
    )
    return seeded(_Outputs(model, "logits"), 256)
