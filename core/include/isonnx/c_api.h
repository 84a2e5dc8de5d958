// The interface that language bindings use. Requests and replies are messages, so a binding only
// moves bytes, and a message can cross threads. No function throws or aborts.
//
// A message is a list of buffers. The first is its outline, which is a series of
//
//   number   a little-endian float64
//   text     a number of bytes, then that much UTF-8
//   list     a number of items, then the items
//   value    0 for an empty optional; 1 and a tensor; 2 and a list of values for a sequence;
//            3 and two tensors for a map's keys and values
//   tensor   its ONNX element type and a list of dimensions. Strings follow as texts. Other
//            elements fill the message's next buffer, laid out as ONNX's raw_data.
//
// A request starts with an isonnx_command, and may end before its optional arguments. A reply
// starts with two texts, the error's code and its cause. The code is empty on success, and the
// results follow. docs/cpp.md lists the arguments and results of the commands.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "isonnx/export.h"

#ifdef __cplusplus
extern "C" {
#endif

enum isonnx_command {
  ISONNX_LOAD,
  ISONNX_RUN,
  ISONNX_UNLOAD,
  ISONNX_OPTIMIZE,
  ISONNX_FINGERPRINT,
  ISONNX_INSTRUCTION_SETS,
  ISONNX_RUN_WITH_RECEIPT,
  ISONNX_VERIFY_RECEIPT,
  ISONNX_RANDOM_INPUT,
  ISONNX_OUTLINE_MODEL,
  ISONNX_FIND_NON_FINITE,
  ISONNX_EXPOSE_VALUES,
  ISONNX_PARSE_TENSOR,
  ISONNX_CAST,
  ISONNX_CONVERT_TO_INTEGER,
  ISONNX_RECORD_RUN,
  ISONNX_CHECK_RUN,
};

typedef struct {
  const void* data;
  size_t size;
} isonnx_buffer;

typedef struct {
  const isonnx_buffer* buffers;
  size_t count;
} isonnx_message;

// Reads a model's external data. It is called during isonnx_call(), on that thread.
typedef struct {
  bool (*read)(void* user, const char* location, size_t location_size, uint64_t offset,
               void* destination, size_t size);
  void* user;
} isonnx_reader;

// Holds at most one loaded model, and serves one call at a time. One that overlaps it fails.
typedef struct isonnx_context isonnx_context;

// Null if memory has run out.
ISONNX_API isonnx_context* isonnx_context_new(void);
// Another context with the same model, for calls beside those of the first, which may be busy. The
// model is freed with the last context that has it.
ISONNX_API isonnx_context* isonnx_context_share(const isonnx_context* context);
ISONNX_API void isonnx_context_free(isonnx_context* context);

// While this is set, loads and runs stop. Any thread may call it at any time.
ISONNX_API void isonnx_set_aborted(isonnx_context* context, bool aborted);

// A tensor's buffer is copied unless it is aligned for its elements. `reader` may be null. The
// reply never refers to the request's memory, and is null only if memory has run out.
ISONNX_API const isonnx_message* isonnx_call(isonnx_context* context, const isonnx_message* request,
                                             const isonnx_reader* reader);
ISONNX_API void isonnx_reply_free(const isonnx_message* reply);

#ifdef __cplusplus
}
#endif
