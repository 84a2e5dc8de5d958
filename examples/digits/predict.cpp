// Usage: predict_digit examples/digits/model.onnx
#include <algorithm>
#include <cstdio>

#include "isonnx/session.h"

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: predict_digit <model.onnx>\n", stderr);
    return 2;
  }
  // clang-format off
  const auto image = isonnx::Tensor::copy_of<float>({1, 8, 8}, {
      0, 0, 11, 16, 15,  3,  0, 0,
      0, 5, 16, 12, 11, 13,  0, 0,
      0, 3, 13,  1,  5, 15,  0, 0,
      0, 0,  0,  0, 12, 11,  0, 0,
      0, 0,  0,  1, 16,  7,  0, 0,
      0, 0,  0, 10, 15,  0,  0, 0,
      0, 0, 12, 16, 16, 11,  1, 0,
      0, 0, 13, 13,  8, 13, 16, 8});
  // clang-format on

  const auto session = isonnx::Session::from_file(argv[1]);
  const isonnx::NamedValues outputs = session.run({{session.inputs()[0].name, image}});

  const auto probabilities = outputs.at("probabilities").tensor().values<float>();
  const auto digit = std::ranges::max_element(probabilities) - probabilities.begin();
  std::printf("prediction %td\nfingerprint %s\n", digit, isonnx::fingerprint(outputs).c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
