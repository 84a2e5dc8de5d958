#pragma once

#include <array>
#include <cstdint>

namespace isonnx {

struct PhiloxWords {
  uint32_t words[4];
};

// Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3".
// Each 64-bit number holds two of its words, the first in the low half.
[[gnu::always_inline]] constexpr PhiloxWords philox_words(uint64_t key, uint64_t counter_low,
                                                          uint64_t counter_high) {
  const auto low = [](uint64_t pair)
                       __attribute__((always_inline)) { return static_cast<uint32_t>(pair); };
  const auto high = [](uint64_t pair) __attribute__((always_inline)) {
    return static_cast<uint32_t>(pair >> 32);
  };
  uint32_t keys[] = {low(key), high(key)};
  uint32_t words[] = {low(counter_low), high(counter_low), low(counter_high), high(counter_high)};
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * words[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * words[2];
    words[0] = high(second) ^ words[1] ^ keys[0];
    words[1] = low(second);
    words[2] = high(first) ^ words[3] ^ keys[1];
    words[3] = low(first);
    keys[0] += 0x9E3779B9;
    keys[1] += 0xBB67AE85;
  }
  return {{words[0], words[1], words[2], words[3]}};
}

// The same words, in pairs.
constexpr std::array<uint64_t, 2> philox(uint64_t key, uint64_t counter_low,
                                         uint64_t counter_high) {
  const auto [words] = philox_words(key, counter_low, counter_high);
  return {words[0] | uint64_t{words[1]} << 32, words[2] | uint64_t{words[3]} << 32};
}

}  // namespace isonnx
