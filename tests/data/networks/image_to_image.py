"""Well-known architectures that none of the libraries has, with seeded weights."""

import torch
from networks.network import Network, seeded
from torch import Tensor, nn
from torch.nn import functional


class _Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class _Skip(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, super().forward(x)], 1)


class _DenseBlock(nn.Module):
    def __init__(self, width: int, growth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_same(width + i * growth, growth) for i in range(4))
        self.last = _same(width + 4 * growth, width)

    def forward(self, x: Tensor) -> Tensor:
        features = [x]
        for layer in self.layers:
            features.append(functional.leaky_relu(layer(torch.cat(features, 1)), 0.2))
        return self.last(torch.cat(features, 1)) * 0.2 + x


def _same(inputs: int, outputs: int, taps: int = 3) -> nn.Module:
    return nn.Conv2d(inputs, outputs, taps, padding=taps // 2)


def _reflected(inputs: int, outputs: int, taps: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.ReflectionPad2d(taps // 2), nn.Conv2d(inputs, outputs, taps, stride))


def unet() -> Network:
    def double(inputs: int, outputs: int) -> list[nn.Module]:
        first = [_same(inputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU()]
        return [*first, _same(outputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU()]

    def level(width: int) -> list[nn.Module]:
        inner = double(width, 2 * width) + (level(2 * width) if width < 128 else [])
        up = nn.ConvTranspose2d(2 * width, width, 2, 2)
        return [_Skip(nn.MaxPool2d(2), *inner, up), *double(2 * width, width)]

    return seeded(nn.Sequential(*double(3, 16), *level(16), _same(16, 1, 1), nn.Sigmoid()), 160)


def style_transfer() -> Network:
    def layer(inputs: int, outputs: int, taps: int = 3, stride: int = 1) -> list[nn.Module]:
        norm = nn.InstanceNorm2d(outputs, affine=True)
        return [_reflected(inputs, outputs, taps, stride), norm, nn.ReLU()]

    down = layer(3, 16, 9) + layer(16, 32, stride=2) + layer(32, 64, stride=2)
    blocks = [_Residual(*layer(64, 64), *layer(64, 64)[:2]) for _ in range(5)]
    up = [nn.Upsample(scale_factor=2), *layer(64, 32), nn.Upsample(scale_factor=2), *layer(32, 16)]
    return seeded(nn.Sequential(*down, *blocks, *up, _reflected(16, 3, 9)))


def fsrcnn() -> Network:
    layers = [
        _same(3, 56, 5),
        _same(56, 12, 1),
        *(_same(12, 12) for _ in range(4)),
        _same(12, 56, 1),
    ]
    activated = [nn.Sequential(layer, nn.PReLU(layer.out_channels)) for layer in layers]
    return seeded(nn.Sequential(*activated, nn.ConvTranspose2d(56, 1, 9, 3, 4, 2)), 128)


def espcn() -> Network:
    layers = [_same(3, 64, 5), nn.Tanh(), _same(64, 32), nn.Tanh(), _same(32, 27)]
    return seeded(nn.Sequential(*layers, nn.PixelShuffle(3)), 160, dynamo=True)


def pix2pix() -> Network:
    def level(outer: int, inner: int, deeper: nn.Module | None) -> nn.Module:
        down = [nn.LeakyReLU(0.2), nn.Conv2d(outer, inner, 4, 2, 1), nn.InstanceNorm2d(inner)]
        up = nn.ConvTranspose2d(2 * inner if deeper else inner, outer, 4, 2, 1)
        return _Skip(*down, deeper or nn.Identity(), nn.ReLU(), up, nn.InstanceNorm2d(outer))

    body = level(32, 64, level(64, 128, level(128, 256, level(256, 256, None))))
    last = nn.ConvTranspose2d(64, 3, 4, 2, 1)
    return seeded(nn.Sequential(nn.Conv2d(3, 32, 4, 2, 1), body, nn.ReLU(), last, nn.Tanh()), 256)


def esrgan() -> Network:
    trunk = _Residual(*(_DenseBlock(32, 16) for _ in range(6)), _same(32, 32))
    up = [nn.Upsample(scale_factor=2), _same(32, 32), nn.LeakyReLU(0.2)]
    return seeded(nn.Sequential(_same(3, 32), trunk, *up, _same(32, 3)), 64, dynamo=True)
