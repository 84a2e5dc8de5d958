#include "ops/text/letter_case.h"

#include <util/utf.h>

#include <algorithm>
#include <span>

namespace isonnx {
namespace {

// Every `step`-th character from `first` to `last` moves by `shift`.
struct CaseRange {
  int32_t first;
  int32_t last;
  int32_t step;
  int32_t shift;
};

#include "ops/text/letter_case_table.inc"

constexpr re2::Rune kDottedCapitalI = 0x130;
constexpr re2::Rune kDotlessSmallI = 0x131;

re2::Rune mapped(re2::Rune character, LetterCase wanted, bool turkic) {
  const bool lower = wanted == LetterCase::kLower;
  if (turkic && character == (lower ? 'I' : 'i')) return lower ? kDotlessSmallI : kDottedCapitalI;
  const auto table = lower ? std::span<const CaseRange>(kToLower) : kToUpper;
  const auto range = std::ranges::lower_bound(table, character, {}, &CaseRange::last);
  const bool listed = range != table.end() && character >= range->first &&
                      (character - range->first) % range->step == 0;
  return listed ? character + range->shift : character;
}

}  // namespace

std::string in_case(const std::string& text, LetterCase wanted, bool turkic) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    re2::Rune character = 0;
    const auto length = static_cast<size_t>(re2::chartorune(&character, text.c_str() + at));
    const re2::Rune changed = mapped(character, wanted, turkic);
    if (changed == character) {
      result.append(text, at, length);
    } else {
      char bytes[re2::UTFmax];
      result.append(bytes, static_cast<size_t>(re2::runetochar(bytes, &changed)));
    }
    at += length;
  }
  return result;
}

}  // namespace isonnx
