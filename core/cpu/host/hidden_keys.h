#pragma once

#include <cstdint>

#include "backend/program.h"

// A mask hides most of a long prompt's keys from its early queries. Such a key's weight is exactly
// 0 whatever its score, so neither product needs it. To know that without the score, the program
// before the Softmax is given a bound on all scores instead.
namespace isonnx {

// Whether the result never falls as input 0 rises, but for errors that stays_hidden() allows for.
bool rises_with_scores(const Program& before);

// Infinity or NaN unless all are finite.
float largest_magnitude(const float* numbers, int64_t count);

// A guess from one row that the program made of equal scores: where its last likely key ends.
int64_t likely_end(const float* row, int64_t length, float largest);

// Whether a Softmax gives 0 for all up to `bound`, in a row that has `largest`.
bool stays_hidden(float bound, float largest);

}  // namespace isonnx
