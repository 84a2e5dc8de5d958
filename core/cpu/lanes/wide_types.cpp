// The loops for the 64-bit program types, which the compiler vectorizes as it can.
#include "cpu/lanes/type_kernels.h"

namespace isonnx {
inline namespace ISONNX_ISA {
namespace lanes {

constinit const TypeKernels kWideKernels[3] = {type_kernels<double>(), type_kernels<int64_t>(),
                                               type_kernels<uint64_t>()};

}  // namespace lanes
}  // namespace ISONNX_ISA
}  // namespace isonnx
