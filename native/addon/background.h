#pragma once

#include <napi.h>

#include <vector>

#include "buffers.h"

namespace addon {

// Once for each thread of JavaScript that loads the addon.
void prepare_background(Napi::Env env);

// Makes the call on another thread, with a copy of the request, since JavaScript may change or
// detach the original meanwhile. `read`, if it is a function, is called on this thread. When this
// thread's JavaScript ends, the call is aborted and left to itself.
Napi::Promise call_in_background(Napi::Env env, Context context, std::vector<isonnx_buffer> request,
                                 Napi::Value read);

// The results of the context's present calls will not be copied, even if they come in time.
void abandon_calls(Napi::Env env, const Context& context);

}  // namespace addon
