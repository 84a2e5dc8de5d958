// What js/wasm needs besides the C API: a way to pass its own function as the reader.
#include "isonnx/c_api.h"

extern "C" {

// The offset is a double, since JavaScript would receive a 64-bit integer as a bigint.
bool read_in_javascript(const char* location, size_t location_size, double offset,
                        void* destination, size_t size);

const isonnx_message* isonnx_call_with_reader(isonnx_context* context,
                                              const isonnx_message* request) {
  const isonnx_reader reader{[](void*, const char* location, size_t location_size, uint64_t offset,
                                void* destination, size_t size) {
                               return read_in_javascript(location, location_size,
                                                         static_cast<double>(offset), destination,
                                                         size);
                             },
                             nullptr};
  return isonnx_call(context, request, &reader);
}
}
