#include "wire/kept_caches.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/cache_tensor.h"
#include "base/fail.h"

namespace isonnx {

void KeptCaches::feed(const std::vector<CacheReference>& references, NamedValues& feeds) const {
  for (const auto& [input, output] : references) {
    const auto cache = caches_.find(output);
    if (cache == caches_.end()) {
      fail(ErrorCode::kInvalidArgument, "the last run left no cache '", output, "'");
    }
    feeds[input] = cache->second;
  }
}

std::vector<CacheGrowth> KeptCaches::replace(NamedValues& results) {
  const NamedValues earlier = std::exchange(caches_, {});
  for (const auto& [name, value] : results) {
    if (value.is_tensor() && value.tensor().location() == Location::kCache) caches_[name] = value;
  }
  std::vector<CacheGrowth> growths;
  for (const auto& [name, value] : caches_) {
    results.erase(name);
    const CacheVersion& version = cache_version_of(value.tensor());
    const auto parent = std::ranges::find_if(earlier, [&](const auto& candidate) {
      const CacheVersion& other = cache_version_of(candidate.second.tensor());
      return other.buffer == version.buffer && other.filled <= version.filled;
    });
    const bool extends = parent != earlier.end();
    const int64_t first = extends ? cache_version_of(parent->second.tensor()).filled : 0;
    growths.push_back({name, value.tensor().shape(), extends ? parent->first : "",
                       version.copy_rows(first, version.filled)});
  }
  return growths;
}

}  // namespace isonnx
