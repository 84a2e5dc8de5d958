"""Runs gpu_bench, then the same work with cuBLAS and cuDNN through PyTorch, with TF32 off."""

import statistics
import subprocess
import time
from collections.abc import Callable

import torch
import torchvision

WARM_UPS = 5


def milliseconds(action: Callable[[], object]) -> float:
    times = []
    for _ in range(WARM_UPS + 31):
        start = time.perf_counter()
        action()
        torch.cuda.synchronize()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[WARM_UPS:])


@torch.inference_mode()
def baselines() -> dict[str, float]:
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    a, b = torch.rand(2, 4096, 4096, device="cuda") * 2 - 1
    times = {"GEMM 4096": milliseconds(lambda: a @ b)}
    resnet = torchvision.models.resnet50().cuda().eval()
    for batch in (32, 1):
        images = torch.rand(batch, 3, 224, 224, device="cuda") * 2 - 1
        times[f"ResNet-50 at batch {batch}"] = milliseconds(lambda x=images: resnet(x).cpu())
    return times


rows = subprocess.run(["./gpu_bench"], check=True, stdout=subprocess.PIPE, text=True).stdout
theirs = baselines()
print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}; medians in milliseconds")
print(f"{'':24}{'isonnx':>9}{'PyTorch':>9}{'speed':>7}")
for name, ours in (row.split("\t") for row in rows.splitlines()):
    comparison = f"{theirs[name]:9.3f}{theirs[name] / float(ours):7.2f}" if name in theirs else ""
    print(f"{name:24}{ours:>9}{comparison}")
