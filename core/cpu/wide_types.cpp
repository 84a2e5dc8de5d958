// The loops for the 64-bit program types, which are compiled only once.
#include "cpu/lanes/type_kernels.h"

namespace isonnx {

const TypeKernels& kernels_for(const LaneKernels& lane_kernels, ElementType type) {
  static constexpr TypeKernels kFloat64 = lanes::type_kernels<double>();
  static constexpr TypeKernels kInt64 = lanes::type_kernels<int64_t>();
  static constexpr TypeKernels kUint64 = lanes::type_kernels<uint64_t>();
  switch (type) {
    case ElementType::kFloat32: return lane_kernels.floats;
    case ElementType::kFloat64: return kFloat64;
    case ElementType::kInt64: return kInt64;
    default: return kUint64;
  }
}

}  // namespace isonnx
