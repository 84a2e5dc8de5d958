#include "executor/arena.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/charge.h"
#include "base/fail.h"
#include "base/job.h"
#include "base/memory.h"

namespace isonnx {
namespace {

// As a float it is huge, where a NaN could hide among those of a test.
constexpr int kPoison = 0x7b;
// After so many runs that needed under a quarter of it, the arena shrinks.
constexpr int kModestRunsToShrink = 32;
constexpr size_t kLargeBlock = 256 << 10;

// Finding a gap takes a step for each block at worst, and must not cost more than using the block.
bool is_worth_placing(size_t bytes, size_t blocks) { return blocks < 1024 + bytes / 256; }

}  // namespace

struct Arena::Release {
  Arena* arena;
  Range range;
  size_t bytes;
  Charge charge;
  std::shared_ptr<void> own_memory;
  const char* start = nullptr;

  void operator()(void* block) const {
    if (arena->poison_) std::memset(block, kPoison, bytes);
    if (range.bytes > 0) arena->give_back(range);
  }
};

// Holds a shared_ptr's counts and deleter, which would otherwise cost an allocation for each block.
union Arena::Cell {
  Cell* next;
  std::max_align_t room[128 / sizeof(std::max_align_t)];
};

template <typename T>
struct Arena::CellAllocator {
  using value_type = T;
  Arena* arena;

  explicit CellAllocator(Arena* owner) : arena(owner) {}
  template <typename Other>
  CellAllocator(const CellAllocator<Other>& other) : arena(other.arena) {}
  bool operator==(const CellAllocator&) const = default;

  T* allocate(size_t /*one*/) {
    static_assert(sizeof(T) <= sizeof(Cell));
    Cell*& spare = arena->spare_cells_;
    return reinterpret_cast<T*>(spare != nullptr ? std::exchange(spare, spare->next) : new Cell);
  }
  void deallocate(T* item, size_t /*one*/) {
    auto* cell = reinterpret_cast<Cell*>(item);
    cell->next = std::exchange(arena->spare_cells_, cell);
  }
};

Arena::Arena(Source source, size_t most_bytes, bool poison)
    : source_(std::move(source)), most_bytes_(most_bytes), poison_(poison) {}

Arena::~Arena() { clear(); }

void Arena::clear() {
  memory_.reset();
  capacity_ = 0;
  while (spare_cells_ != nullptr) delete std::exchange(spare_cells_, spare_cells_->next);
}

size_t Arena::end_run() {
  if (is_far_too_much(capacity_, highest_top_)) clear();
  return static_cast<size_t>(capacity_);
}

void Arena::begin_run() {
  const uint64_t needed = std::min<uint64_t>(std::exchange(highest_top_, 0), most_bytes_);
  modest_runs_ = needed < capacity_ / 4 ? modest_runs_ + 1 : 0;
  if (needed <= capacity_ && modest_runs_ < kModestRunsToShrink) return;

  // Shapes that have grown once, as a decoder's do, will grow again.
  const uint64_t reserve = capacity_ > 0 ? std::min<uint64_t>(needed / 8, most_bytes_ - needed) : 0;
  memory_.reset();
  capacity_ = 0;
  try {
    memory_ = source_(needed + reserve);
    capacity_ = needed + reserve;
  } catch (const Error& error) {
    // The blocks may still fit one by one, and this run may need fewer.
    if (error.code() != ErrorCode::kOutOfMemory) throw;
  }
}

std::shared_ptr<void> Arena::allocate(size_t bytes) {
  if (bytes >= kLargeBlock) check_abort();
  if (!is_worth_placing(bytes, blocks_)) {
    // A long sequence. Its cells are not worth keeping either.
    constexpr size_t kOverhead = kBlockOverhead + sizeof(Cell);
    Release release{
        this, {}, bytes, Charge(bytes + kOverhead, Charge::kJob), source_(bytes + kOverhead)};
    void* const block = release.own_memory.get();
    release.start = static_cast<const char*>(block);
    return {block, std::move(release)};
  }
  // Each block leaves at most one gap, so a release never has to allocate.
  if (gaps_.capacity() <= blocks_) gaps_.reserve(2 * blocks_ + 16);
  Release release{this, {}, bytes, Charge(bytes, Charge::kJob), nullptr};
  // The padding also keeps blocks of 4 KB multiples from competing for the same cache sets.
  release.range = take((uint64_t{bytes} / kAlignment + 1) * kAlignment);
  const auto [offset, size] = release.range;
  void* block = nullptr;
  if (offset + size <= capacity_) {
    block = static_cast<char*>(memory_.get()) + offset;
  } else {
    try {
      release.own_memory = source_(bytes);
    } catch (...) {
      give_back(release.range);
      throw;
    }
    block = release.own_memory.get();
  }
  release.start = static_cast<const char*>(block);
  highest_top_ = std::max(highest_top_, top_);
  if (poison_) std::memset(block, kPoison, bytes);
  return {block, std::move(release), CellAllocator<Cell>(this)};
}

bool Arena::holds(const Tensor& tensor) {
  return std::get_deleter<Release>(tensor.storage()) != nullptr;
}

size_t Arena::room_from(const Tensor& tensor) {
  const auto* block = std::get_deleter<Release>(tensor.storage());
  return block != nullptr ? block->start + block->bytes - tensor.data<char>() : 0;
}

Arena::Range Arena::take(uint64_t bytes) {
  ++blocks_;
  auto best = gaps_.end();
  for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
    if (gap->bytes < bytes || (best != gaps_.end() && gap->bytes >= best->bytes)) continue;
    best = gap;
    if (best->bytes == bytes) break;
  }
  if (best == gaps_.end()) return {std::exchange(top_, top_ + bytes), bytes};
  const Range range{best->offset, bytes};
  *best = {best->offset + bytes, best->bytes - bytes};
  if (best->bytes == 0) gaps_.erase(best);
  return range;
}

void Arena::give_back(Range range) {
  --blocks_;
  auto next = std::ranges::lower_bound(gaps_, range.offset, {}, &Range::offset);
  if (next != gaps_.end() && range.offset + range.bytes == next->offset) {
    range.bytes += next->bytes;
    next = gaps_.erase(next);
  }
  if (next != gaps_.begin() && next[-1].offset + next[-1].bytes == range.offset) {
    range = {next[-1].offset, next[-1].bytes + range.bytes};
    next = gaps_.erase(next - 1);
  }
  if (range.offset + range.bytes == top_) {
    top_ = range.offset;
  } else {
    gaps_.insert(next, range);
  }
}

}  // namespace isonnx
