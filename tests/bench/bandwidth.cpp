// Prints how many GB/s one thread, and then two, read from memory that no cache holds.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <span>
#include <thread>
#include <vector>

#include "base/os/huge_pages.h"

namespace {

struct alignas(64) Line {
  volatile uint64_t word = 1;
};

// One core reads faster from several places at once.
void read(std::span<const Line> lines, size_t streams) {
  const size_t length = lines.size() / streams - 5;  // So that they meet in no set of a cache.
  for (size_t i = 0; i < length; ++i) {
    for (size_t stream = 0; stream < streams; ++stream) {
      [[maybe_unused]] const uint64_t word = lines[stream * length + i].word;
    }
  }
}

double bandwidth(std::span<const Line> lines, size_t threads) {
  double fastest = 1e9;
  for (int round = 0; round < 24; ++round) {
    const size_t share = lines.size() / threads;
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::jthread> readers;
    readers.reserve(threads);
    for (size_t i = 0; i < threads; ++i)
      readers.emplace_back(read, lines.subspan(i * share, share), size_t{1} << round % 4);
    readers.clear();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    fastest = std::min(fastest, time.count());
  }
  return 1e-9 * static_cast<double>(lines.size_bytes()) / fastest;
}

}  // namespace

int main() {
  constexpr size_t kBytes = size_t{768} << 20;
  std::vector<Line> lines;
  lines.reserve(kBytes / sizeof(Line));
  isonnx::ask_for_huge_pages(lines.data(), kBytes);  // As weights have.
  lines.resize(lines.capacity());
  std::printf("%.1f %.1f\n", bandwidth(lines, 1), bandwidth(lines, 2));
}
