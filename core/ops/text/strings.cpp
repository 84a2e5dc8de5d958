#include <re2/re2.h>

#include <algorithm>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/texts.h"
#include "ops/arguments.h"
#include "ops/definition.h"
#include "ops/text/letter_case.h"

namespace isonnx {
namespace {

class StringNormalizer {
 public:
  explicit StringNormalizer(const Node& node)
      : action_(choice<Action>(node, "case_change_action", {"LOWER", "UPPER", "NONE"})),
        case_sensitive_(node.flag("is_case_sensitive")) {
    const auto locale = node.attribute_or<std::string>("locale", "");
    const std::string language = locale.substr(0, locale.find_first_of("_-."));
    turkic_ = language == "tr" || language == "az";
    for (const std::string& word : node.attribute_or<std::vector<std::string>>("stopwords", {})) {
      stop_words_.insert(comparable(word));
    }
  }

  void operator()(Context& context) const {
    const Tensor& x = context.input(0);
    Shape shape = x.shape();
    if (shape != Shape{x.size()} && shape != Shape{1, x.size()}) {
      fail(ErrorCode::kShapeMismatch, "the input must have shape [C] or [1,C], not ", shape);
    }
    Table<std::string> kept;
    for (const std::string& text : x.values<std::string>()) {
      Texts::make_room(text.size());
      if (!stop_words_.empty() && stop_words_.contains(comparable(text))) continue;
      kept.push_back(action_ == Action::kNone
                         ? text
                         : in_case(text, static_cast<LetterCase>(action_), turkic_));
    }
    if (kept.empty()) kept.emplace_back();
    shape.back() = std::ssize(kept);
    std::ranges::move(kept, context.output(0, shape).data<std::string>());
  }

 private:
  enum class Action : uint8_t { kLower, kUpper, kNone };

  // Going through capitals joins the letters that have two small forms, such as σ and ς.
  std::string comparable(const std::string& text) const {
    if (case_sensitive_) return text;
    return in_case(in_case(text, LetterCase::kUpper, turkic_), LetterCase::kLower, turkic_);
  }

  Action action_;
  bool case_sensitive_;
  bool turkic_;
  std::set<std::string> stop_words_;
};

Operator make_string_normalizer(const Node& node) { return StringNormalizer(node); }

Operator make_string_concat(const Node&) {
  return [](Context& context) {
    const Tensor& left = context.input(0);
    const Tensor& right = context.input(1);
    const Shape shape = broadcast_shapes(left.shape(), right.shape());
    Tensor& y = context.output(0, shape);
    const Strides left_strides = broadcast_strides(left.shape(), shape);
    const Strides right_strides = broadcast_strides(right.shape(), shape);
    for (int64_t i = 0; i < y.size(); ++i) {
      const std::string& head = left.data<std::string>()[offset_at(i, shape, left_strides)];
      const std::string& tail = right.data<std::string>()[offset_at(i, shape, right_strides)];
      Texts::make_room(head.size() + tail.size());
      std::string& joined = y.data<std::string>()[i];
      joined.reserve(head.size() + tail.size());
      joined.append(head).append(tail);
    }
  };
}

// Without a delimiter, runs of white space part the text, and none is kept at its ends.
// A negative `splits` means no limit.
void split_text(std::string_view text, std::string_view delimiter, int64_t splits,
                FunctionRef<void(std::string_view)> take) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  const bool at_spaces = delimiter.empty();
  if (at_spaces) {
    text = text.substr(0, text.find_last_not_of(kSpace) + 1);
    if (text.empty()) return;
  }
  for (int64_t done = 0;; ++done) {
    if (at_spaces) text.remove_prefix(text.find_first_not_of(kSpace));
    const size_t end = at_spaces ? text.find_first_of(kSpace) : text.find(delimiter);
    if (done == splits || end == std::string_view::npos) break;
    take(text.substr(0, end));
    text.remove_prefix(end + delimiter.size());
  }
  take(text);
}

Operator make_string_split(const Node& node) {
  return [delimiter = node.attribute_or<std::string>("delimiter", ""),
          splits = node.attribute_or<int64_t>("maxsplit", -1)](Context& context) {
    const Tensor& x = context.input(0);
    Tensor counts = context.scratch(ElementType::kInt64, x.shape());
    int64_t longest = 0;
    Pace pace;
    for (int64_t i = 0; i < x.size(); ++i) {
      int64_t count = 0;
      pace();
      split_text(x.data<std::string>()[i], delimiter, splits, [&](std::string_view part) {
        pace(1 + std::ssize(part));
        ++count;
      });
      counts.data<int64_t>()[i] = count;
      longest = std::max(longest, count);
    }
    Shape shape = x.shape();
    shape.push_back(longest);
    Tensor parts = context.scratch(ElementType::kString, shape);
    for (int64_t i = 0; i < x.size(); ++i) {
      std::string* next = parts.data<std::string>() + i * longest;
      split_text(x.data<std::string>()[i], delimiter, splits,
                 [&](std::string_view part) { Texts::assign(*next++, part); });
    }
    context.set_output(0, std::move(parts));
    context.set_output(1, std::move(counts));
  };
}

Operator make_regex_full_match(const Node& node) {
  const auto& text = node.attribute<std::string>("pattern");
  auto pattern = std::make_shared<const RE2>(text, RE2::Quiet);
  if (!pattern->ok()) {
    fail(ErrorCode::kInvalidModel, "the pattern '", text, "' is not valid: ", pattern->error());
  }
  // A short pattern can compile to megabytes.
  auto charge = std::make_shared<const Charge>(64 * static_cast<size_t>(pattern->ProgramSize()));
  return [pattern = std::move(pattern), charge = std::move(charge)](Context& context) {
    const Tensor& x = context.input(0);
    auto* matches = context.output(0, x.shape()).data<bool>();
    Pace pace;
    for (const std::string& item : x.values<std::string>()) {
      pace((1 + std::ssize(item)) * pattern->ProgramSize());
      *matches++ = RE2::FullMatch(item, *pattern);
    }
  };
}

MaybeSizes normalized_shape(Inference& at) {
  const Sizes* x = at.shape(0);
  if (x == nullptr) return std::nullopt;
  return with_axis_replaced(*x, -1, at.unknown(1));
}

MaybeSizes split_shapes(Inference& at) {
  MaybeSizes shape = same_shape_as<0>(at);
  at.set_shape(1, shape);
  if (shape) shape->push_back(at.unknown());
  return shape;
}

constexpr OperatorDef kOperators[] = {
    {.name = "RegexFullMatch", .shape = same_shape_as<0>, .make = make_regex_full_match},
    {.name = "StringConcat", .shape = broadcast_shape, .make = make_string_concat},
    {.name = "StringNormalizer",
     .shape = normalized_shape,
     .traits = kSizedByValues,
     .make = make_string_normalizer},
    {.name = "StringSplit",
     .shape = split_shapes,
     .traits = kSizedByValues,
     .make = make_string_split},
};

}  // namespace

OperatorTable strings_operators() { return kOperators; }

}  // namespace isonnx
