// What tests/js/hosts/pages/golden.mjs does, for the C++ library. Run it beside manifest.json.
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>

#include "isonnx/session.h"
#include "support/cases.h"

int main() try {
  using namespace isonnx;
  nlohmann::json result{{"instructionSets", instruction_sets()}};
  for (const nlohmann::json& job : nlohmann::json::parse(std::ifstream("manifest.json"))) {
    const testing::Case test = testing::read_case(job["name"]);
    const nlohmann::json& options = job["options"];
    const bool is_unfused = options.value("numerics", "") == "unfused";
    const Session session = Session::from_file(
        test.model_path, {.numerics = is_unfused ? Numerics::kUnfused : Numerics::kFused,
                          .threads = options["intraOpNumThreads"],
                          .instruction_set = options.value("instructionSet", "")});
    result["skippedInstructionSets"] = session.report().skipped_instruction_sets;
    for (const testing::DataSet& data : test.data_sets) {
      result["fingerprints"][job["label"]].push_back(fingerprint(session.run(data.inputs)));
    }
  }
  std::cout << result << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
