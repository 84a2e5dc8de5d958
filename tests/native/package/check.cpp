// Usage: check <model> <receipt>
// A host with its own operator new, which prints what differs from a receipt.
#include <cstdlib>
#include <exception>
#include <fstream>
#include <iostream>
#include <sstream>

#include "isonnx/receipt.h"

// Memory that one side allocates and the other frees would be off by this much.
constexpr size_t kPrefix = 16;

void* operator new(size_t size) {
  return static_cast<char*>(std::malloc(size + kPrefix)) + kPrefix;
}
void operator delete(void* memory) noexcept {
  if (memory != nullptr) std::free(static_cast<char*>(memory) - kPrefix);
}
void operator delete(void* memory, size_t /*size*/) noexcept { operator delete(memory); }

int main(int /*count*/, char** arguments) {
  std::ostringstream receipt;
  receipt << std::ifstream(arguments[2]).rdbuf();
  try {
    const auto differences = isonnx::verify_receipt(arguments[1], receipt.str());
    for (const isonnx::Difference& difference : differences) std::cout << difference.part << "\n";
    if (differences.empty()) std::cout << "holds\n";
  } catch (const isonnx::Error& error) {
    std::cout << isonnx::name_of(error.code()) << "\n";
  }
  return std::uncaught_exceptions();
}
