"""contest.mjs, for OpenVINO. Each line of input calls a method, and gets a line in reply."""

import base64
import json
import sys
import time
from typing import Any

import numpy as np

sys.modules["openvino_telemetry"] = None  # It would report this use.
import openvino  # noqa: E402


class Contest:
    def __init__(self, threads: int) -> None:
        self.core = openvino.Core()
        # By default it computes in bfloat16 where it can, and quantizes activations.
        self.settings = {
            "INFERENCE_NUM_THREADS": threads,
            "INFERENCE_PRECISION_HINT": "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
            "PERFORMANCE_HINT": "LATENCY",
        }

    def load(self, path: str) -> float:
        start = time.perf_counter()
        self.request = self.core.compile_model(path, "CPU", self.settings).create_infer_request()
        return 1000 * (time.perf_counter() - start)

    def feed(self, inputs: dict[str, dict[str, Any]]) -> None:
        for name, x in inputs.items():
            data = np.frombuffer(base64.b64decode(x["text"]), x["type"]).reshape(x["dims"])
            self.request.set_tensor(name, openvino.Tensor(data.copy()))

    def time(self, duration: float) -> float:
        times = []
        while sum(times) < duration:
            start = time.perf_counter()
            self.request.infer(share_outputs=True)
            times.append(1000 * (time.perf_counter() - start))
        return min(times)


contest = Contest(int(sys.argv[1]))
for line in sys.stdin:
    method, argument = json.loads(line)
    try:
        reply = {"result": getattr(contest, method)(argument)}
    except RuntimeError as error:
        reply = {"error": str(error)}
    print(json.dumps(reply), flush=True)
