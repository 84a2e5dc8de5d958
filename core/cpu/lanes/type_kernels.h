#pragma once

#include "cpu/lanes/lane_kernels.h"
#include "cpu/lanes/machine.h"
#include "cpu/lanes/row_statistics.h"
#include "cpu/lanes/sums.h"
#include "cpu/lanes/windows.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {

template <class T>
consteval TypeKernels type_kernels() {
  TypeKernels kernels{sizeof(T), kBlock<T>, run_machine<T>, reduce_rows<T>, reduce_columns<T>};
  if constexpr (std::is_floating_point_v<T>) {
    kernels.softmax = softmax<T>;
    kernels.normalize = normalize<T>;
    kernels.pool = pool<T>;
    kernels.resample = resample<T>;
  }
  return kernels;
}

extern const TypeKernels kWideKernels[3];

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
