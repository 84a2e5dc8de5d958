// From an ElementType to the C++ type that math::convert takes, on the host or on a device.
#pragma once

#include <cstdint>

#include "isonnx/element_type.h"
#include "math/element_types.h"
#include "simd/target.h"

namespace isonnx {
inline namespace ISONNX_ISA {

// Calls visitor(T{}). Strings and complex numbers call nothing.
template <class Visitor>
ISONNX_INLINE void visit_number_type(ElementType type, const Visitor& visitor) {
  switch (type) {
    case ElementType::kFloat32: return visitor(float{});
    case ElementType::kFloat64: return visitor(double{});
    case ElementType::kFloat16: return visitor(Float16{});
    case ElementType::kBFloat16: return visitor(BFloat16{});
    case ElementType::kFloat8E4M3FN: return visitor(Float8E4M3FN{});
    case ElementType::kFloat8E4M3FNUZ: return visitor(Float8E4M3FNUZ{});
    case ElementType::kFloat8E5M2: return visitor(Float8E5M2{});
    case ElementType::kFloat8E5M2FNUZ: return visitor(Float8E5M2FNUZ{});
    case ElementType::kFloat8E8M0: return visitor(Float8E8M0{});
    case ElementType::kFloat4E2M1: return visitor(Float4E2M1{});
    case ElementType::kBool: return visitor(bool{});
    case ElementType::kInt2: return visitor(Int2{});
    case ElementType::kUint2: return visitor(UInt2{});
    case ElementType::kInt4: return visitor(Int4{});
    case ElementType::kUint4: return visitor(UInt4{});
    case ElementType::kInt8: return visitor(int8_t{});
    case ElementType::kUint8: return visitor(uint8_t{});
    case ElementType::kInt16: return visitor(int16_t{});
    case ElementType::kUint16: return visitor(uint16_t{});
    case ElementType::kInt32: return visitor(int32_t{});
    case ElementType::kUint32: return visitor(uint32_t{});
    case ElementType::kInt64: return visitor(int64_t{});
    case ElementType::kUint64: return visitor(uint64_t{});
    default: return;
  }
}

// The same for the four types in which programs and reductions compute.
template <class Visitor>
ISONNX_INLINE void visit_program_type(ElementType type, const Visitor& visitor) {
  switch (type) {
    case ElementType::kFloat32: return visitor(float{});
    case ElementType::kFloat64: return visitor(double{});
    case ElementType::kInt64: return visitor(int64_t{});
    default: return visitor(uint64_t{});
  }
}

}  // namespace ISONNX_ISA
}  // namespace isonnx
