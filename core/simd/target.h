// The instruction set that this translation unit is compiled for.
//
// The build passes -DISONNX_ISA=<name> and -DISONNX_ISA_<NAME>, where the name is scalar, avx2,
// avx512, wasm128 or wasm_relaxed. Code that is compiled more than once lives in
// `inline namespace ISONNX_ISA`, so that the linker never swaps one copy for another.
#pragma once

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "isonnx needs IEEE 754 arithmetic: remove -ffast-math and the options that it implies"
#endif

#if defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ > 0 && __FLT_EVAL_METHOD__ < 16
#error "isonnx needs each operation rounded to its own type: use SSE arithmetic, not x87"
#endif

#ifndef ISONNX_ISA
#define ISONNX_ISA scalar
#define ISONNX_ISA_SCALAR
#endif

#ifdef __CUDACC__
#define ISONNX_HOST_DEVICE __host__ __device__
#else
#define ISONNX_HOST_DEVICE
#endif

// A small function that host and device code share.
#define ISONNX_INLINE ISONNX_HOST_DEVICE inline __attribute__((always_inline))
// A shared function that is long or seldom reached, and so is called rather than copied.
#define ISONNX_OUTLINE ISONNX_HOST_DEVICE inline __attribute__((noinline))
