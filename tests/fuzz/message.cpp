// The parser of the C API's messages, behind the commands that read values.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "isonnx/c_api.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  FuzzedDataProvider source(data, size);
  std::vector<std::vector<uint8_t>> buffers(source.ConsumeIntegralInRange<size_t>(1, 4));
  for (size_t i = 1; i < buffers.size(); ++i) {
    buffers[i] = source.ConsumeBytes<uint8_t>(source.ConsumeIntegralInRange<size_t>(0, 32));
  }
  // Random bytes are hardly ever whole numbers, so most of the outline is made of small ones.
  const auto add_number = [&](double number) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(&number);
    buffers[0].insert(buffers[0].end(), bytes, bytes + sizeof(number));
  };
  add_number(source.PickValueInArray(
      {ISONNX_FINGERPRINT, ISONNX_OPTIMIZE, ISONNX_RUN, ISONNX_CAST, ISONNX_PARSE_TENSOR}));
  while (source.remaining_bytes() > 0) {
    const auto choice = source.ConsumeIntegral<uint8_t>();
    if (choice < 240) add_number(choice % 30 - 1);
    if (choice >= 240 && choice < 248)
      add_number(static_cast<double>(source.ConsumeIntegral<int64_t>() >> (choice % 8 * 8)));
    if (choice >= 248) buffers[0].push_back(source.ConsumeIntegral<uint8_t>());
  }

  std::vector<isonnx_buffer> views;
  views.reserve(buffers.size());
  for (const auto& buffer : buffers) views.push_back({buffer.data(), buffer.size()});
  const isonnx_message request{views.data(), views.size()};
  isonnx_context* context = isonnx_context_new();
  const isonnx_message* reply = isonnx_call(context, &request, nullptr);
  if (reply == nullptr) std::abort();
  isonnx_reply_free(reply);
  isonnx_context_free(context);
  return 0;
}
