#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <utility>

namespace isonnx::testing {

// The standard fixes the engine's numbers, but not those of its distributions or of its shuffle.
// Nor does it order the arguments of a call, so a call never has two that throw dice.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  int64_t below(int64_t limit) { return static_cast<int64_t>(engine_() >> 1) % limit; }
  int64_t between(int64_t low, int64_t high) { return low + below(high - low + 1); }
  bool one_in(int64_t odds) { return below(odds) == 0; }
  bool percent(int64_t chance) { return below(100) < chance; }

  template <typename T>
  T one_of(std::initializer_list<T> items) {
    return items.begin()[below(std::ssize(items))];
  }

  template <typename Items>
  void shuffle(Items& items) {
    for (int64_t i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace isonnx::testing
