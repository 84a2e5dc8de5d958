"""Trains the digit classifier, and writes model.onnx and sample.json beside this file.

The data is scikit-learn's copy of "Optical Recognition of Handwritten Digits" (E. Alpaydin and
C. Kaynak, UCI Machine Learning Repository, CC BY 4.0): 8 by 8 images with values from 0 to 16.

Needs scikit-learn and onnx.
"""

import json
from pathlib import Path

import numpy as np
import onnx.parser
from onnx import numpy_helper
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

HERE = Path(__file__).parent
DARKEST = 16

GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
digits (float[batch, 8, 8] image) => (float[batch, 10] probabilities) {
  flat = Flatten (image)
  scaled = Div (flat, darkest)
  sums = Gemm (scaled, weight_0, bias_0)
  hidden = Relu (sums)
  logits = Gemm (hidden, weight_1, bias_1)
  probabilities = Softmax (logits)
}
"""


def to_onnx(network: MLPClassifier) -> onnx.ModelProto:
    constants = {"darkest": DARKEST}
    for layer, (weight, bias) in enumerate(zip(network.coefs_, network.intercepts_, strict=True)):
        constants |= {f"weight_{layer}": weight, f"bias_{layer}": bias}
    model = onnx.parser.parse_model(GRAPH)
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(value, np.float32), name)
        for name, value in constants.items()
    )
    onnx.checker.check_model(model, full_check=True)
    return model


def main() -> None:
    images, held_out_images, labels, held_out_labels = train_test_split(
        *load_digits(return_X_y=True), test_size=0.2, random_state=0
    )
    network = MLPClassifier([128], max_iter=1000, random_state=0).fit(images / DARKEST, labels)
    accuracy = network.score(held_out_images / DARKEST, held_out_labels)
    print(f"{accuracy:.1%} right on {len(held_out_labels)} held-out images")
    onnx.save(to_onnx(network), HERE / "model.onnx")
    sample = {
        "label": int(held_out_labels[0]),
        "dims": [1, 8, 8],
        "data": held_out_images[0].astype(int).tolist(),
    }
    (HERE / "sample.json").write_text(json.dumps(sample) + "\n")


if __name__ == "__main__":
    main()
