#include "ops/operator_page.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "base/fail.h"
#include "model/catalog.h"
#include "ops/registry.h"

namespace isonnx::testing {
namespace {

constexpr std::string_view kIntroduction = R"(# Operators

This page is generated from the registry and ONNX's schemas. `npm test` checks it, and
`ISONNX_WRITE_DOCS=1 npm test -- native` rewrites it.

Each column lists opsets of the operator's domain.

- **Kernel:** isonnx's own code runs it. A kernel marked † can run on CUDA; the others run on the CPU.
- **Function body:** it is replaced at load time by the nodes that ONNX defines it as.
- **Unsupported:** loading fails with one `UNSUPPORTED` error that lists every such operator.

Operators of other domains, such as those for training, are unsupported.
[Numerics](numerics.md) gives each operator's order of evaluation.
)";

enum Support : uint8_t { kKernel, kFunctionBody, kUnsupported };

struct Entry {
  std::string_view domain;
  std::string_view op_type;
  std::vector<int> opsets[3];  // By Support.
  bool is_portable = false;
};

void add_version(Entry& entry, int version, int last_opset) {
  const OperatorDef* def = find_operator(entry.domain, entry.op_type, version);
  if (def != nullptr) entry.is_portable = def->has(kPortable);
  for (int opset = version; opset <= last_opset; ++opset) {
    // The importer turns a Constant node into a constant.
    const Support support =
        def != nullptr || entry.op_type == "Constant"                                ? kKernel
        : has_function_body(*find_schema(entry.domain, entry.op_type, opset), opset) ? kFunctionBody
                                                                                     : kUnsupported;
    entry.opsets[support].push_back(opset);
  }
}

std::vector<Entry> survey() {
  const std::vector<SchemaName> names = schema_names();
  std::vector<Entry> entries;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto is_same = [&](size_t other) {
      return other < names.size() && names[other].domain == names[i].domain &&
             names[other].op_type == names[i].op_type;
    };
    if (i == 0 || !is_same(i - 1)) entries.push_back({names[i].domain, names[i].op_type});
    add_version(entries.back(), names[i].version,
                is_same(i + 1) ? names[i + 1].version - 1 : newest_opset(names[i].domain));
  }
  return entries;
}

// Such as "1–5, 9".
std::string ranges_of(std::span<const int> opsets) {
  std::string text;
  for (size_t i = 0; i < opsets.size(); ++i) {
    if (i == 0 || opsets[i - 1] + 1 != opsets[i]) {
      text += text_of(i == 0 ? "" : ", ", opsets[i]);
    } else if (i + 1 == opsets.size() || opsets[i + 1] != opsets[i] + 1) {
      text += text_of("–", opsets[i]);
    }
  }
  return text;
}

}  // namespace

std::string operator_page() {
  std::string page(kIntroduction);
  std::string_view heading;
  for (const Entry& entry : survey()) {
    if (heading != displayed_domain(entry.domain)) {
      heading = displayed_domain(entry.domain);
      page += text_of("\n## ", heading, "\n\n| Operator | Kernel | Function body | Unsupported |\n",
                      "| --- | --- | --- | --- |\n");
    }
    page += text_of("| ", entry.op_type, " | ", ranges_of(entry.opsets[kKernel]),
                    entry.is_portable ? " †" : "", " | ", ranges_of(entry.opsets[kFunctionBody]),
                    " | ", ranges_of(entry.opsets[kUnsupported]), " |\n");
  }
  return page;
}

std::vector<std::string> incomplete_operators() {
  std::vector<std::string> names;
  for (const Entry& entry : survey()) {
    const std::vector<int>& missing = entry.opsets[kUnsupported];
    if (missing.empty()) continue;
    if (entry.domain == kMlDomain || (entry.domain == kOnnxDomain && missing.back() >= 7)) {
      names.emplace_back(entry.op_type);
    }
  }
  return names;
}

}  // namespace isonnx::testing
