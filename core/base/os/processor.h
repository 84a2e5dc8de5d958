#pragma once

// What the system says about the processor.
namespace isonnx {

// Whether AArch64's I8MM extension may be used, which only the system can tell.
bool has_arm_byte_products();

}  // namespace isonnx
