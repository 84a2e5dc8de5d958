#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "isonnx/export.h"

namespace isonnx {

enum class ErrorCode : uint8_t {
  kInvalidModel,     // The file breaks the ONNX specification.
  kUnsupported,      // The model is valid, but needs something that isonnx lacks.
  kInvalidInput,     // An input is missing, unknown, or of the wrong type or shape.
  kInvalidArgument,  // An option, or a value that an operator reads, makes no sense.
  kShapeMismatch,    // An operator's operands do not fit together.
  kIndexOutOfRange,
  kDivisionByZero,
  kOutOfMemory,
  kIoError,
  kAborted,
  kDeviceUnavailable,
  kDeviceError,
  kInternal,
};

// The spelling that messages and JavaScript use, such as "SHAPE_MISMATCH".
ISONNX_API const char* name_of(ErrorCode code);

// The only exception that isonnx throws. what() reads "CODE: cause".
class ISONNX_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& cause);

  ErrorCode code() const { return code_; }
  const char* cause() const;

 private:
  ErrorCode code_;
};

}  // namespace isonnx
