#pragma once

#include <cstdint>
#include <optional>

#include "isonnx/session.h"
#include "optimizer/optimizer.h"
#include "optimizer/rewriter.h"

// Each pass has a source file, which says why it keeps bits. Those that take a whole model return
// how many rewrites they made.
namespace isonnx::optimizer {

// A variable that is Transpose(source, permutation).
struct Transposed {
  Variable* source;
  Axes permutation;
};
std::optional<Transposed> as_transposed(const Variable* variable, Rewriter& rewriter);

// These leave standard ONNX.
bool inline_if(const Node& node, Rewriter& rewriter);
Rule shape_folding();
bool eliminate_identity(const Node& node, Rewriter& rewriter);
// With `leaves_matrices`, pack_weights is to fold the nodes that widens_matrix() picks.
Rule constant_folding(const Model& model, Numerics numerics, bool leaves_matrices = false);
bool widens_matrix(const Node& node);
bool eliminate_cast(const Node& node, Rewriter& rewriter);
bool eliminate_transpose(const Node& node, Rewriter& rewriter);
bool eliminate_reshape(const Node& node, Rewriter& rewriter);
Rule common_subexpressions();  // Must be the last rule.
int64_t merge_constants(Model& model);
int64_t remove_dead_code(Model& model);

// These do not.
bool lower_batch_normalization(const Node& node, Rewriter& rewriter);
Rule channels_last();
bool absorb_operand_transposes(const Node& node, Rewriter& rewriter);
int64_t pick_sizes(Model& model, Analysis& analysis);
int64_t fuse_rotations(Model& model, Analysis& analysis);
int64_t fuse_elementwise(Model& model, Analysis& analysis);
int64_t fuse_epilogues(Model& model, Analysis& analysis);
int64_t fuse_attention(Model& model, Analysis& analysis);
int64_t absorb_attention_operands(Model& model, Analysis& analysis);
int64_t grow_caches(Model& model, Analysis& analysis);
int64_t fuse_row_groups(Model& model, Analysis& analysis);
int64_t pack_weights(Model& model, const OptimizerTarget& target);
int64_t shrink_embedding_tables(Model& model, Kernels& host);

}  // namespace isonnx::optimizer
