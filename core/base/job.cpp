#include "base/job.h"

#include <algorithm>

#include "base/fail.h"
#include "base/os/resources.h"
#include "base/texts.h"

namespace isonnx {
namespace {

thread_local Job* current_job = nullptr;
std::atomic<uint64_t> limited_jobs = 0;

}  // namespace

Job::Job(const Terms& terms)
    : outer_(std::exchange(current_job, this)),
      root_(outer_ != nullptr ? outer_->root_ : this),
      terms_(terms) {
  if (terms.own_memory != SIZE_MAX) number_ = ++limited_jobs;
  if (outer_ == nullptr) return;
  if (terms.abort == nullptr) terms_.abort = outer_->terms_.abort;
  if (!terms.deadline) terms_.deadline = outer_->terms_.deadline;
  size_t& limit = root_->terms_.process_memory;
  limit = std::max(limit, terms.process_memory);
}

Job::~Job() {
  Texts::release_unsettled(*this);
  current_job = outer_;
}

Job* Job::current() { return current_job; }

void Job::join(Job* job) { current_job = job; }

size_t Job::process_limit() const {
  const uint64_t usual = std::min<uint64_t>(resources().memory / 3 * 2, SIZE_MAX);
  return std::max(static_cast<size_t>(usual), root_->terms_.process_memory);
}

void check_abort() {
  const Job* job = current_job;
  if (job == nullptr) return;
  if (job->is_aborted()) fail(ErrorCode::kAborted, "the call was aborted");
  if (job->terms_.deadline && Job::Clock::now() > *job->terms_.deadline) {
    fail(ErrorCode::kAborted, "the call has used up its time");
  }
}

void spend_work(double steps) {
  check_abort();
  if (current_job == nullptr || !current_job->counts_work()) return;
  double& left = *current_job->terms_.work;
  if (steps > left) fail(ErrorCode::kUnsupported, "this is too much work");
  left -= steps;
}

}  // namespace isonnx
