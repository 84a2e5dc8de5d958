#include "optimizer/optimizer.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/fail.h"
#include "base/job.h"
#include "optimizer/lower/lower.h"
#include "optimizer/passes/passes.h"

namespace isonnx {
namespace optimizer {
namespace {

enum Pass : uint8_t {
  kDeadCode,
  kIfInlining,
  kShapeFolding,
  kIdentityElimination,
  kConstantFolding,
  kCastElimination,
  kTransposeElimination,
  kReshapeElimination,
  kCommonSubexpressions,
  kBatchNormalization,
  kChannelsLast,
  kOperandTransposes,
  kSizeLists,
  kRotationFusion,
  kElementwiseFusion,
  kEpilogueFusion,
  kAttentionFusion,
  kAttentionOperands,
  kCacheGrowth,
  kRowFusion,
  kWeightPacking,
  kEmbeddingTables,
  kPassCount,
};

constexpr std::array<std::string_view, kPassCount> kNames = {
    "dead_code",
    "if_inlining",
    "shape_folding",
    "identity_elimination",
    "constant_folding",
    "cast_elimination",
    "transpose_elimination",
    "reshape_elimination",
    "common_subexpressions",
    "batch_normalization",
    "channels_last",
    "operand_transposes",
    "size_lists",
    "rotation_fusion",
    "elementwise_fusion",
    "epilogue_fusion",
    "attention_fusion",
    "attention_operands",
    "cache_growth",
    "row_fusion",
    "weight_packing",
    "embedding_tables",
};

// Nodes that are never saved need not follow the model's opset.
constexpr int kWorkingOpset = 21;

// Runs the passes that are enabled, and counts what they do.
class Pipeline {
 public:
  Pipeline(Model& model, const SessionOptions& options) : model_(model), options_(options) {
    for (const std::string& name : options.disabled_passes) {
      if (std::ranges::count(kNames, name) > 0) continue;
      std::string known;
      for (const std::string_view pass : kNames) known += text_of(known.empty() ? "" : ", ", pass);
      fail(ErrorCode::kInvalidArgument, "there is no pass '", name, "' to disable; there are ",
           known);
    }
  }

  void run(Pass pass, FunctionRef<int64_t()> action) {
    check_abort();
    if (is_enabled(pass)) rewrites_[pass] += action();
  }

  void add(Pass pass, Rule rule) {
    if (is_enabled(pass)) rules_.push_back({std::move(rule), &rewrites_[pass]});
  }

  void add_simplifications(bool packs_later) {
    add(kIfInlining, inline_if);
    add(kShapeFolding, shape_folding());
    add(kIdentityElimination, eliminate_identity);
    add(kConstantFolding,
        constant_folding(model_, options_.numerics, packs_later && is_enabled(kWeightPacking)));
    add(kCastElimination, eliminate_cast);
    add(kTransposeElimination, eliminate_transpose);
    add(kReshapeElimination, eliminate_reshape);
  }

  void tidy() {
    run(kDeadCode, [&] { return remove_dead_code(model_); });
    run(kCommonSubexpressions, [&] { return merge_constants(model_); });
  }

  Analysis sweep(int opset) {
    add(kCommonSubexpressions, common_subexpressions());
    Analysis analysis = Rewriter(model_, opset, rules_).run();
    rules_.clear();
    tidy();
    return analysis;
  }

  // Has a row for each enabled pass before `end`.
  void add_to(std::vector<PassReport>& report, Pass end) const {
    for (size_t pass = 0; pass < end; ++pass) {
      if (!is_enabled(static_cast<Pass>(pass))) continue;
      auto row = std::ranges::find(report, kNames[pass], &PassReport::pass);
      if (row == report.end()) row = report.insert(row, {std::string(kNames[pass])});
      row->rewrites += rewrites_[pass];
    }
  }

 private:
  bool is_enabled(Pass pass) const {
    return std::ranges::count(options_.disabled_passes, kNames[pass]) == 0;
  }

  Model& model_;
  const SessionOptions& options_;
  std::vector<CountedRule> rules_;
  std::array<int64_t, kPassCount> rewrites_{};
};

}  // namespace
}  // namespace optimizer

std::span<const std::string_view> pass_names() { return optimizer::kNames; }

void simplify(Model& model, const SessionOptions& options, std::vector<PassReport>& report) {
  using namespace optimizer;
  Pipeline pipeline(model, options);
  pipeline.tidy();
  pipeline.add_simplifications(false);
  const auto opset = model.opsets.find(std::string(kOnnxDomain));
  pipeline.sweep(opset != model.opsets.end() ? opset->second : kWorkingOpset);
  pipeline.add_to(report, kBatchNormalization);
}

void specialize(Model& model, const SessionOptions& options, const OptimizerTarget& target,
                std::vector<PassReport>& report) {
  using namespace optimizer;
  Pipeline pipeline(model, options);
  // Done now, its casts are folded into weights and fused into chains.
  lower(model);
  pipeline.add_simplifications(true);
  pipeline.add(kBatchNormalization, lower_batch_normalization);
  pipeline.add(kChannelsLast, channels_last());
  pipeline.add(kOperandTransposes, absorb_operand_transposes);
  Analysis analysis = pipeline.sweep(kWorkingOpset);
  const auto drop_dead_code = [&] {
    pipeline.run(kDeadCode, [&] { return remove_dead_code(model); });
  };
  pipeline.run(kSizeLists, [&] { return pick_sizes(model, analysis); });
  drop_dead_code();
  if (!target.on_device)
    pipeline.run(kRotationFusion, [&] { return fuse_rotations(model, analysis); });
  pipeline.run(kElementwiseFusion, [&] { return fuse_elementwise(model, analysis); });
  pipeline.run(kEpilogueFusion, [&] { return fuse_epilogues(model, analysis); });
  // A device has no cache to gain from, and a group would bring its rows back to the CPU.
  if (!target.on_device) {
    pipeline.run(kAttentionFusion, [&] { return fuse_attention(model, analysis); });
    pipeline.run(kAttentionOperands, [&] { return absorb_attention_operands(model, analysis); });
    pipeline.run(kCacheGrowth, [&] { return grow_caches(model, analysis); });
    drop_dead_code();
    pipeline.run(kRowFusion, [&] { return fuse_row_groups(model, analysis); });
  }
  pipeline.run(kWeightPacking, [&] { return pack_weights(model, target); });
  if (!target.on_device) {
    pipeline.run(kEmbeddingTables, [&] { return shrink_embedding_tables(model, target.host); });
  }
  pipeline.add_to(report, kPassCount);
}

}  // namespace isonnx
