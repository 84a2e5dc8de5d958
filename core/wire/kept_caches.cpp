#include "wire/kept_caches.h"

#include <map>
#include <string>
#include <utility>

#include "backend/canonical_nan.h"
#include "base/cache_tensor.h"
#include "base/fail.h"

namespace isonnx {

namespace {

Tensor adopted(const std::string& input, const Value& value) {
  if (!value.is_tensor() || value.tensor().rank() < 2 || value.tensor().size() == 0 ||
      !is_float(value.tensor().type()) || bits_of(value.tensor().type()) < 16) {
    fail(ErrorCode::kInvalidArgument, "input '", input, "' cannot be kept as a cache");
  }
  return cache_with(with_canonical_nans(value.tensor()));
}

}  // namespace

void KeptCaches::feed(const std::vector<CacheReference>& references, NamedValues& feeds) {
  for (const auto& [input, output] : references) {
    const auto [fed, is_new] = feeds.try_emplace(input);
    if (!is_new) caches_[output] = adopted(input, fed->second);
    const auto cache = caches_.find(output);
    if (cache == caches_.end()) {
      fail(ErrorCode::kInvalidArgument, "the last run left no cache '", output, "'");
    }
    fed->second = cache->second;
  }
}

std::vector<CacheGrowth> KeptCaches::replace(const std::vector<CacheReference>& fed,
                                             NamedValues& results) {
  NamedValues earlier;
  for (const CacheReference& reference : fed) earlier.insert(caches_.extract(reference.output));
  caches_.clear();
  std::multimap<const CacheBuffer*, const NamedValues::value_type*> by_buffer;
  for (const auto& entry : earlier) {
    by_buffer.emplace(cache_version_of(entry.second.tensor()).buffer.get(), &entry);
  }
  std::vector<CacheGrowth> growths;
  for (auto next = results.begin(); next != results.end();) {
    const auto entry = next++;
    const auto& [name, value] = *entry;
    if (!value.is_tensor() || value.tensor().location() != Location::kCache) continue;
    const CacheVersion& version = cache_version_of(value.tensor());
    CacheGrowth& growth = growths.emplace_back(name, value.tensor().shape());
    int64_t first = 0;
    for (auto [kin, end] = by_buffer.equal_range(version.buffer.get()); kin != end; ++kin) {
      const CacheVersion& other = cache_version_of(kin->second->second.tensor());
      if (other.type() != version.type() || other.filled > version.filled) continue;
      growth.parent = kin->second->first;
      first = other.filled;
    }
    growth.rows = version.copy_rows(first, version.filled);
    caches_.insert(results.extract(entry));
  }
  caches_.merge(earlier);
  return growths;
}

}  // namespace isonnx
