#include "base/os/huge_pages.h"

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cstdint>
#include <utility>

namespace isonnx {

#ifdef __linux__

namespace {

constexpr size_t kLeastMapping = 32 * kHugePage;

size_t rounded_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

size_t bytes_to_huge_page(const void* address) {
  return (0 - reinterpret_cast<uintptr_t>(address)) % kHugePage;
}

void unmap(void* memory, size_t bytes) {
  if (bytes > 0) munmap(memory, bytes);
}

}  // namespace

void ask_for_huge_pages(void* memory, size_t bytes) {
  const size_t misfit = bytes_to_huge_page(memory);
  if (bytes < misfit + kHugePage) return;
  madvise(static_cast<std::byte*>(memory) + misfit, (bytes - misfit) / kHugePage * kHugePage,
          MADV_HUGEPAGE);
}

HugePageRow::~HugePageRow() { unmap(next_, left_); }

std::shared_ptr<void> HugePageRow::take(size_t bytes) {
  if (bytes > PTRDIFF_MAX) return nullptr;
  bytes = rounded_up(bytes, static_cast<size_t>(sysconf(_SC_PAGESIZE)));
  if (bytes > left_) {
    const size_t size = std::max(rounded_up(bytes, kHugePage), kLeastMapping) + kHugePage;
    void* mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return nullptr;
    const size_t misfit = bytes_to_huge_page(mapping);
    unmap(mapping, misfit);
    unmap(next_, left_);
    next_ = static_cast<std::byte*>(mapping) + misfit;
    left_ = size - misfit;
    ask_for_huge_pages(next_, left_);
  }
  left_ -= bytes;
  return {std::exchange(next_, next_ + bytes), [bytes](void* block) { unmap(block, bytes); }};
}

#else

void ask_for_huge_pages(void* /*memory*/, size_t /*bytes*/) {}
HugePageRow::~HugePageRow() = default;
std::shared_ptr<void> HugePageRow::take(size_t /*bytes*/) { return nullptr; }

#endif

}  // namespace isonnx
