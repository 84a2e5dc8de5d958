// Well-formed models with odd attributes, shapes, types and values.
#include <cstdint>

#include "exercise.h"
#include "mutate.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  isonnx::fuzz::exercise(std::as_bytes(std::span(data, size)));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  onnx::ModelProto model;
  if (!model.ParseFromArray(data, static_cast<int>(size))) return size;
  isonnx::fuzz::mutate(model, seed);
  if (model.ByteSizeLong() > capacity) return size;
  model.SerializeToArray(data, static_cast<int>(capacity));
  return model.ByteSizeLong();
}
