// Prints how many GB/s one thread, and then two, read from memory that no cache holds.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <thread>
#include <vector>

namespace {

using Line [[gnu::vector_size(64)]] = uint64_t;

constexpr size_t kLines = (size_t{768} << 20) / sizeof(Line);

// One core reads faster from several places at once.
void read(const Line* lines, size_t count, size_t streams) {
  Line seen{};
  const size_t length = count / streams - 5;  // So that the streams meet in no set of a cache.
  for (size_t i = 0; i < length; ++i) {
    for (size_t stream = 0; stream < streams; ++stream) seen |= lines[stream * length + i];
  }
  asm volatile("" : : "m"(seen));
}

double bandwidth(const std::vector<Line>& lines, size_t threads) {
  double fastest = 1e9;
  for (int round = 0; round < 24; ++round) {
    const size_t share = lines.size() / threads;
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::jthread> readers;
    readers.reserve(threads);
    for (size_t i = 0; i < threads; ++i)
      readers.emplace_back(read, &lines[i * share], share, size_t{1} << round % 4);
    readers.clear();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    fastest = std::min(fastest, time.count());
  }
  return 1e-9 * static_cast<double>(lines.size() * sizeof(Line)) / fastest;
}

}  // namespace

int main() {
  const std::vector<Line> lines(kLines, Line{1});
  std::printf("%.1f %.1f\n", bandwidth(lines, 1), bandwidth(lines, 2));
}
