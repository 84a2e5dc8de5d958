#pragma once

#include <functional>

namespace addon {

// Starts the work at once on a thread of the addon's own, so that it holds up neither Node's pool
// nor other work. Nothing waits for these threads when the process ends. Throws if there is none to
// have.
void run_aside(std::function<void()> work);

}  // namespace addon
