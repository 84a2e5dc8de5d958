#include "base/texts.h"

#include <algorithm>
#include <utility>

namespace isonnx {
namespace {

// A short text lies in its string. The figures suit the usual libraries.
size_t heap_bytes(size_t characters) { return characters <= 10 ? 0 : characters + 16; }

}  // namespace

std::shared_ptr<void> Texts::allocate(size_t count) {
  const auto texts = std::allocate_shared<Texts>(ChargedAllocator<Texts>());
  Table<std::string>& elements = texts->elements_;
  elements.reserve(std::max<size_t>(count, 1));
  Pace().in_parts(static_cast<int64_t>(count), [&](int64_t /*begin*/, int64_t end) {
    elements.resize(static_cast<size_t>(end));
  });
  if (Job* job = Job::current()) job->fresh_texts_.push_back(texts);
  return {texts, elements.data()};
}

void Texts::make_room(size_t characters) {
  thread_local Pace pace;
  Job* const job = Job::current();
  if (job == nullptr) return;
  if (!job->counts_work()) pace(static_cast<int64_t>(1 + characters / 8));
  const size_t bytes = heap_bytes(characters);
  if (bytes == 0) return;
  Charge::add(*job, bytes);
  job->unsettled_text_ += bytes;
}

void Texts::release_unsettled(Job& job) {
  if (job.unsettled_text_ != 0) Charge::subtract(job, job.unsettled_text_.exchange(0));
}

void Texts::settle_fresh(Job& job) {
  release_unsettled(job);
  Pace pace;
  for (const std::weak_ptr<Texts>& fresh : std::exchange(job.fresh_texts_, {})) {
    const std::shared_ptr<Texts> texts = fresh.lock();
    if (texts == nullptr) continue;
    size_t bytes = 0;
    for (const std::string& element : texts->elements_) {
      pace();
      bytes += heap_bytes(element.size());
    }
    texts->characters_ = Charge(bytes);
  }
}

}  // namespace isonnx
