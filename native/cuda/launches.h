#pragma once

#include <cstdint>

#include "backend/problems.h"
#include "isonnx/session.h"
#include "stream.h"

// Each function records the launches that solve one problem.
namespace isonnx::cuda {

// Packed weights are a single panel: a row-major matrix whose rows can be read 16 bytes at a time.
constexpr int64_t packed_width(int64_t columns) { return columns > 0 ? round_up(columns, 4) : 4; }

void elementwise(Stream& stream, const ElementwiseProblem& problem);
void copy(Stream& stream, const CopyProblem& problem);
void gather(Stream& stream, const GatherProblem& problem);
void resample(Stream& stream, const ResampleProblem& problem);
void reduce(Stream& stream, const ReduceProblem& problem);
void softmax(Stream& stream, const SoftmaxProblem& problem);
void normalize(Stream& stream, const NormalizeProblem& problem);
void pool(Stream& stream, const PoolProblem& problem);
void gemm(Stream& stream, Numerics numerics, const GemmProblem& problem);
void integer_gemm(Stream& stream, const IntegerGemmProblem& problem);
void block_gemm(Stream& stream, Numerics numerics, const BlockGemmProblem& problem);
void conv(Stream& stream, Numerics numerics, const ConvProblem& problem);

}  // namespace isonnx::cuda
