#pragma once

#include <cstddef>
#include <memory>

// Fresh memory costs a fault for each page, which is more than it costs to read a model's weights
// into it. Pages of 2 MB save most of those, and the processor's lookups in each run.
namespace isonnx {

inline constexpr size_t kHugePage = size_t{2} << 20;

// A wish for the whole huge pages in this range, which the system may ignore.
void ask_for_huge_pages(void* memory, size_t bytes);

// Lays blocks side by side on huge pages. Each goes back to the system when it is freed, and may
// outlive this object.
class HugePageRow {
 public:
  HugePageRow() = default;
  HugePageRow(const HugePageRow&) = delete;
  HugePageRow& operator=(const HugePageRow&) = delete;
  ~HugePageRow();

  // Null if the system has no such pages, or no room.
  std::shared_ptr<void> take(size_t bytes);

 private:
  [[maybe_unused]] std::byte* next_ = nullptr;
  [[maybe_unused]] size_t left_ = 0;
};

}  // namespace isonnx
