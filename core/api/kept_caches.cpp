#include "api/kept_caches.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/cache_tensor.h"
#include "base/fail.h"

namespace isonnx {

void KeptCaches::feed(MessageReader& request, NamedValues& feeds) const {
  for (size_t left = request.count(); left > 0; --left) {
    const std::string input = request.text();
    const std::string output = request.text();
    const auto cache = caches_.find(output);
    if (cache == caches_.end()) {
      fail(ErrorCode::kInvalidArgument, "the last run left no cache '", output, "'");
    }
    feeds[input] = cache->second;
  }
}

void KeptCaches::replace(NamedValues& results, MessageWriter& reply) {
  const NamedValues earlier = std::exchange(caches_, {});
  for (const auto& [name, value] : results) {
    if (value.is_tensor() && value.tensor().location() == Location::kCache) caches_[name] = value;
  }
  reply.integer(caches_.size());
  for (const auto& [name, value] : caches_) {
    results.erase(name);
    const CacheVersion& version = cache_version_of(value.tensor());
    const auto parent = std::ranges::find_if(earlier, [&](const auto& candidate) {
      const CacheVersion& other = cache_version_of(candidate.second.tensor());
      return other.buffer == version.buffer && other.filled <= version.filled;
    });
    const bool extends = parent != earlier.end();
    reply.text(name);
    reply.shape(value.tensor().shape());
    reply.text(extends ? std::string_view(parent->first) : "");
    const int64_t first = extends ? cache_version_of(parent->second.tensor()).filled : 0;
    reply.tensor(version.copy_rows(first, version.filled));
  }
}

}  // namespace isonnx
