#include "base/os/aligned_memory.h"

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace isonnx {

void* allocate_aligned(size_t bytes, size_t alignment) {
  // A heap that cannot shrink leaves room below a huge block. Else small blocks would come to lie
  // above it, and then in its place, and the next huge one would need new memory.
  const bool leaves_room = !can_return_pages() && bytes >= size_t{64} << 20;
  void* volatile room = leaves_room ? std::malloc(size_t{8} << 20) : nullptr;
  void* memory = nullptr;
  const int error = posix_memalign(&memory, alignment, bytes);
  std::free(room);
  return error == 0 ? memory : nullptr;
}

void free_aligned(void* memory) { std::free(memory); }

bool can_return_pages() {
#ifdef __wasm__
  return false;
#else
  return true;
#endif
}

void return_free_pages() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace isonnx
