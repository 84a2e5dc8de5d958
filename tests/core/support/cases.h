#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "isonnx/value.h"

// The suites that tests/data/prepare.sh writes. docs/testing.md describes them.
namespace isonnx::testing {

// ONNX's default, for the backend tests, which state none.
struct Tolerance {
  std::optional<uint64_t> ulps;  // Replaces the three below, and tells -0 from +0.
  double rtol = 1e-3;
  double atol = 1e-7;
  double peak_rtol = 0;      // Relative to the largest finite magnitude in the expected tensor.
  bool shapes_only = false;  // The values are random, or ONNX leaves them open.
};

struct DataSet {
  NamedValues inputs;
  NamedValues outputs;
};

struct Case {
  std::string model_path;
  std::vector<DataSet> data_sets;
  Tolerance tolerance;
};

// $ISONNX_CASES, or else the folder that the build was given.
std::string cases_folder();
std::vector<std::string> list_suites();
// Sorted names such as "real/minilm". Empty if the suite has not been prepared.
std::vector<std::string> list_cases(const std::string& suite);
// Whether a test may be skipped because the suite has not been prepared. With CI set, it may not.
bool may_lack(const std::string& suite);
inline constexpr const char* kUnprepared = "see \"Without npm\" in docs/testing.md";
Case read_case(const std::string& name);

// Describes the first place where the values disagree, or is empty.
std::string difference(const NamedValues& actual, const NamedValues& expected,
                       const Tolerance& tolerance);

// The start of fingerprint(outputs), as tests/golden holds it.
std::string short_fingerprint(const NamedValues& outputs);
// One for each data set, or none if the case is not recorded. Null if its suite has no golden file.
const std::vector<std::string>* golden_fingerprints(const std::string& name);

}  // namespace isonnx::testing
