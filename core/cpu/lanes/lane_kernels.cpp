#include "cpu/lanes/lane_kernels.h"

#include "cpu/lanes/conversions.h"
#include "cpu/lanes/draws.h"
#include "cpu/lanes/moves.h"
#include "cpu/lanes/type_kernels.h"

namespace isonnx {
inline namespace ISONNX_ISA {

const LaneKernels& lane_kernels() {
  static constexpr LaneKernels kKernels{lanes::type_kernels<float>(),
                                        lanes::kWideKernels,
                                        lanes::widen,
                                        lanes::narrow,
                                        lanes::convert_wide,
                                        lanes::call_opcode<float>,
                                        lanes::copy_bytes,
                                        lanes::copy_words,
                                        lanes::gather_words,
                                        lanes::draw};
  return kKernels;
}

}  // namespace ISONNX_ISA
}  // namespace isonnx
