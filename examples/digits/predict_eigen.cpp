// Usage: predict_digit_eigen <model.onnx>
// Draws a 1 into an Eigen matrix, and reads the scores as one. Nothing is copied on either way.
#include <iostream>

#include "isonnx/eigen.h"
#include "isonnx/session.h"

int main(int count, char** arguments) try {
  if (count != 2) {
    std::cerr << "usage: predict_digit_eigen <model.onnx>\n";
    return 2;
  }
  isonnx::eigen::RowMatrix<float> image = Eigen::MatrixXf::Zero(8, 8);
  image.middleCols(3, 2).setConstant(16);

  const auto session = isonnx::Session::from_file(arguments[1]);
  const isonnx::NamedValues outputs =
      session.run({{"image", isonnx::eigen::borrow(image).reshaped({1, 8, 8})}});

  Eigen::Index digit = 0;
  isonnx::eigen::as_vector<float>(outputs.at("probabilities").tensor()).maxCoeff(&digit);
  std::cout << "prediction " << digit << "\n";
} catch (const isonnx::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
