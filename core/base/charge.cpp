#include "base/charge.h"

#include <atomic>
#include <new>

#include "base/fail.h"
#include "base/idle_memory.h"
#include "base/job.h"

namespace isonnx {
namespace {

std::atomic<uint64_t> process_total = 0;

constexpr size_t kHeaderBytes = 32;
static_assert(sizeof(Charge) <= kHeaderBytes && kHeaderBytes % alignof(std::max_align_t) == 0);

// Never counts too much for a moment, which would fail another thread's modest request.
bool try_add(std::atomic<uint64_t>& total, size_t bytes, size_t limit) {
  uint64_t held = total.load(std::memory_order_relaxed);
  do {
    if (bytes > limit || held > limit - bytes) return false;
  } while (!total.compare_exchange_weak(held, held + bytes, std::memory_order_relaxed));
  return true;
}

}  // namespace

Charge::Charge(size_t bytes, Payer payer) : Charge() {
  Job* const job = Job::current();
  if (job == nullptr) return;
  bytes_ = bytes;
  if ((payer & kJob) != 0 && job->number_ != 0) {
    add_for_job(*job, bytes);
    job_ = job->number_;
  }
  if ((payer & kProcess) != 0) {
    add_for_process(*job, bytes);
    is_for_process_ = true;
  }
}

void Charge::refund() const {
  if (is_for_process_) process_total -= bytes_;
  // What is freed outside its job has outlived it.
  Job* const job = job_ != 0 ? Job::current() : nullptr;
  if (job != nullptr && job->number_ == job_) job->memory_ -= bytes_;
}

uint64_t Charge::total() { return process_total; }

void Charge::add_for_job(Job& job, size_t bytes) {
  if (try_add(job.memory_, bytes, job.terms_.own_memory)) return;
  fail(ErrorCode::kOutOfMemory, bytes, " bytes are needed on top of ", job.memory_.load(),
       ", but the memory limit is ", job.terms_.own_memory,
       "; the option memoryLimit (memory_limit) sets it");
}

void Charge::add_for_process(const Job& job, size_t bytes) {
  const size_t limit = job.process_limit();
  if (try_add(process_total, bytes, limit)) return;
  if (bytes <= limit) IdleMemory::free_all();
  if (try_add(process_total, bytes, limit)) return;
  fail(ErrorCode::kOutOfMemory, bytes, " bytes are needed on top of ", total(),
       " that all sessions hold, but their memory limit is ", limit,
       "; a greater value of the option memoryLimit (memory_limit) raises it");
}

void Charge::add(Job& job, size_t bytes) {
  add_for_job(job, bytes);
  try {
    add_for_process(job, bytes);
  } catch (...) {
    job.memory_ -= bytes;
    throw;
  }
}

void Charge::subtract(Job& job, size_t bytes) {
  job.memory_ -= bytes;
  process_total -= bytes;
}

std::shared_ptr<void> with_charge(std::shared_ptr<void> memory, Charge charge) {
  struct Holder {
    Charge charge;
    std::shared_ptr<void> memory;
  };
  void* const address = memory.get();
  return {std::make_shared<Holder>(std::move(charge), std::move(memory)), address};
}

void* allocate_charged(size_t count, size_t size) {
  if (count > (SIZE_MAX - kHeaderBytes) / size) throw std::bad_alloc();
  const size_t bytes = kHeaderBytes + count * size;
  Charge charge(bytes);
  auto* block = static_cast<std::byte*>(::operator new(bytes));
  new (block) Charge(std::move(charge));
  return block + kHeaderBytes;
}

void free_charged(void* memory) {
  void* const block = static_cast<std::byte*>(memory) - kHeaderBytes;
  static_cast<Charge*>(block)->~Charge();
  ::operator delete(block);
}

}  // namespace isonnx
