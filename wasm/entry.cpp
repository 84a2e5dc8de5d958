// What js/wasm needs besides the C API: ways to pass its own function as the reader, and what it
// knows of the machine.
#include <algorithm>
#include <string>

#include "base/os/resources.h"
#include "isonnx/c_api.h"

extern "C" {

// The offset is a double, since JavaScript would receive a 64-bit integer as a bigint.
bool read_in_javascript(const char* location, size_t location_size, double offset,
                        void* destination, size_t size);
// Returns the size of the system's file, or 0 if there is none. Copies it if it fits.
size_t read_system_file(const char* path, size_t path_size, char* destination, size_t room);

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

void isonnx_describe_machine(int cores, double memory) {
  const isonnx::Resources machine{.cores = cores,
                                  .memory = static_cast<uint64_t>(std::min(memory, 0x1p63))};
  isonnx::set_resources(isonnx::within_control_groups(machine, [](const std::string& path) {
    std::string text;
    for (size_t room = 0; room == 0 || text.size() > room;) {
      room = text.size() + 16384;
      text.resize(room);
      text.resize(read_system_file(path.data(), path.size(), text.data(), room));
    }
    return text;
  }));
}
}
