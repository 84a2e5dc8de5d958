// Any bytes as a receipt of the digits model, and as a tensor file or a model for the tools.
#include "isonnx/receipt.h"

#include <cstdint>
#include <cstdlib>

#include "base/function_ref.h"
#include "base/os/files.h"
#include "model/outline.h"
#include "session/receipt/record.h"

namespace {

void attempt(isonnx::FunctionRef<void()> action) try {
  action();
} catch (const isonnx::Error& error) {
  if (error.code() == isonnx::ErrorCode::kInternal) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace isonnx;
  static const std::vector<std::byte> model = read_file("examples/digits/model.onnx");
  const auto bytes = std::as_bytes(std::span(data, size));
  attempt([&] { outline_model(bytes); });
  attempt([&] { expose_values(bytes, {}); });
  attempt([&] { parse_tensor_file(bytes); });
  attempt([&] {
    const std::string text(data, data + size);
    for (const auto& [name, input] : read_record(text).inputs) {
      if (element_count(input.shape) > 10'000) return;  // That takes long, but is no fault.
    }
    verify_receipt(model, text, {}, {.session = {.threads = 1}});
  });
  return 0;
}
