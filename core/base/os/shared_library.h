#pragma once

#include <string>

namespace isonnx {

// Loads the library of this name, such as "isonnx_cuda", from beside the file that holds this code
// or else from the system's path, and finds a symbol in it. Null if it has no such symbol.
// Throws DEVICE_UNAVAILABLE with the system's reason if it cannot be loaded.
// A library is never unloaded: tensors that outlive their session still need its code.
const void* load_symbol(const std::string& library, const char* symbol);

}  // namespace isonnx
