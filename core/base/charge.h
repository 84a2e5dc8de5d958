#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace isonnx {

class Job;

// Bytes that count towards the memory limits for as long as this lives. Any thread may end it, at
// any time. Outside a job nothing counts, as the memory is then the caller's.
class Charge {
 public:
  // Memory that is kept from run to run counts for the process throughout, and for a run while
  // that uses it.
  enum Payer : uint8_t { kJob = 1, kProcess = 2, kBoth = 3 };

  Charge() = default;
  // Throws OUT_OF_MEMORY.
  explicit Charge(size_t bytes, Payer payer = kBoth);
  Charge(Charge&& other) noexcept { swap(other); }
  Charge& operator=(Charge other) noexcept {
    swap(other);
    return *this;
  }
  ~Charge() {
    if (job_ != 0 || is_for_process_) refund();
  }

  // What all sessions and runs hold.
  static uint64_t total();

 private:
  friend class Texts;

  // For those who keep the count themselves.
  static void add(Job& job, size_t bytes);
  static void subtract(Job& job, size_t bytes);
  static void add_for_job(Job& job, size_t bytes);
  static void add_for_process(const Job& job, size_t bytes);

  void swap(Charge& other) noexcept {
    std::swap(job_, other.job_);
    std::swap(bytes_, other.bytes_);
    std::swap(is_for_process_, other.is_for_process_);
  }
  void refund() const;

  uint64_t job_ = 0;
  size_t bytes_ = 0;
  bool is_for_process_ = false;
};

// The same memory, with a charge that ends when that is freed.
std::shared_ptr<void> with_charge(std::shared_ptr<void> memory, Charge charge);

void* allocate_charged(size_t count, size_t size);
void free_charged(void* memory);

template <typename T>
struct ChargedAllocator {
  using value_type = T;

  ChargedAllocator() = default;
  template <typename Other>
  ChargedAllocator(const ChargedAllocator<Other>& /*other*/) {}
  bool operator==(const ChargedAllocator&) const = default;

  T* allocate(size_t count) { return static_cast<T*>(allocate_charged(count, sizeof(T))); }
  void deallocate(T* items, size_t /*count*/) { free_charged(items); }
};

// For an operator's list whose length depends on the model or its inputs.
template <typename T>
using Table = std::vector<T, ChargedAllocator<T>>;

}  // namespace isonnx
