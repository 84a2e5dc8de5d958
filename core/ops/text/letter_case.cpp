#include "ops/text/letter_case.h"

#include <utf8.h>

#include <algorithm>
#include <iterator>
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

constexpr int32_t kDottedCapitalI = 0x130;
constexpr int32_t kDotlessSmallI = 0x131;

int32_t mapped(int32_t character, LetterCase wanted, bool turkic) {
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
  for (auto at = text.begin(); at != text.end();) {
    for (const auto invalid = utf8::find_invalid(at, text.end()); at != invalid;) {
      const auto character = static_cast<int32_t>(utf8::unchecked::next(at));
      utf8::unchecked::append(mapped(character, wanted, turkic), std::back_inserter(result));
    }
    // A byte that starts no character stays as it is.
    if (at != text.end()) result += *at++;
  }
  return result;
}

}  // namespace isonnx
