#include "ops/algebra/equation.h"

#include <algorithm>

#include "base/fail.h"

namespace isonnx {
namespace {

[[noreturn]] void fail_equation(std::string_view text, const std::string& cause) {
  fail(ErrorCode::kInvalidModel, "the equation '", text, "' ", cause);
}

std::string parse_term(std::string_view term, std::string_view text) {
  std::string labels;
  while (!term.empty()) {
    const char next = term.front();
    const bool is_ellipsis = term.starts_with("...") && labels.find('.') == std::string::npos;
    if (!is_ellipsis && (next < 'a' || next > 'z') && (next < 'A' || next > 'Z')) {
      fail_equation(text, "may have only letters and one '...' in each term");
    }
    labels += next;
    term.remove_prefix(is_ellipsis ? 3 : 1);
  }
  return labels;
}

Labels expand(const std::string& term, size_t ellipsis_rank) {
  Labels labels;
  for (const char letter : term) {
    if (letter != '.') labels.push_back(letter);
    for (size_t i = kMaxRank - ellipsis_rank; letter == '.' && i < kMaxRank; ++i) {
      labels.push_back(static_cast<int64_t>(i));
    }
  }
  return labels;
}

}  // namespace

Equation::Equation(std::string_view text, size_t inputs) {
  std::string compact(text);
  std::erase(compact, ' ');
  const size_t arrow = compact.find("->");
  const std::string_view left = std::string_view(compact).substr(0, arrow);
  std::string used;
  for (size_t first = 0; first <= left.size();) {
    const size_t end = std::min(left.find(',', first), left.size());
    used += inputs_.emplace_back(parse_term(left.substr(first, end - first), text));
    first = end + 1;
  }
  if (inputs_.size() != inputs) {
    fail_equation(text, text_of("has ", inputs_.size(), " terms for ", inputs, " inputs"));
  }
  if (arrow == std::string::npos) {
    output_ = ".";
    for (char letter = 'A'; letter <= 'z'; ++letter) {
      if (std::ranges::count(used, letter) == 1) output_ += letter;
    }
    return;
  }
  output_ = parse_term(std::string_view(compact).substr(arrow + 2), text);
  for (const char letter : output_) {
    if (std::ranges::count(output_, letter) > 1 ||
        (letter != '.' && used.find(letter) == std::string::npos)) {
      fail_equation(text, text_of("has an output label '", std::string(1, letter),
                                  "' that is repeated or in no input"));
    }
  }
}

Labels Equation::input_labels(size_t input, const Shape& shape) const {
  const std::string& term = inputs_[input];
  const bool has_ellipsis = term.find('.') != std::string::npos;
  const size_t letters = term.size() - (has_ellipsis ? 1 : 0);
  if (has_ellipsis ? shape.size() < letters : shape.size() != letters) {
    fail(ErrorCode::kShapeMismatch, "input ", input, " has shape ", shape, ", but its term has ",
         letters, " letters");
  }
  return expand(term, shape.size() - letters);
}

Labels Equation::output_labels(size_t ellipsis_rank) const {
  return expand(output_, ellipsis_rank);
}

}  // namespace isonnx
