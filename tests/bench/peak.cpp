// Prints one core's float32 peak for each vector width, from independent chains of multiply-adds.
// Run two at once to see whether two cores share their arithmetic.
#include <algorithm>
#include <chrono>
#include <cstdio>

namespace {

template <class Vector>
[[gnu::always_inline]] inline void add_link(Vector& sum) {
  asm volatile("vfmadd231ps %1, %1, %0" : "+v"(sum) : "v"(Vector{}));
}

template <class... Vectors>
[[gnu::always_inline]] inline void add_links(Vectors&... sums) {
  (add_link(sums), ...);
}

template <int kBits>
void print_peak() {
  using Vector [[gnu::vector_size(kBits / 8)]] = float;
  constexpr int kChains = 10;
  constexpr int kLinks = 2'000'000;
  double fastest = 1e9;
  for (int round = 0; round < 100; ++round) {
    Vector a{}, b{}, c{}, d{}, e{}, f{}, g{}, h{}, i{}, j{};
    const auto start = std::chrono::steady_clock::now();
    for (int link = 0; link < kLinks; ++link) {
      add_links(a, b, c, d, e, f, g, h, i, j);
    }
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    fastest = std::min(fastest, time.count());
  }
  std::printf("%d bits: %.1f GFLOP/s\n", kBits, 2e-9 * kBits / 32 * kChains * kLinks / fastest);
}

}  // namespace

int main() {
  print_peak<128>();
  print_peak<256>();
#ifdef __AVX512F__
  print_peak<512>();
#endif
}
