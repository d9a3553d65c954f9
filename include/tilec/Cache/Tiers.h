#ifndef TILEC_CACHE_TIERS_H
#define TILEC_CACHE_TIERS_H

#include "tilec/Cache/Settings.h"
#include "tilec/Cache/Store.h"

#include <memory>

namespace tilec {

/// A store below memory and the root.
struct Tier {
  /// Layer or Remote. What a remote has is copied to the root.
  CacheStatus status;
  std::shared_ptr<const Store> store;
};

/// The layers and then the remote, in the order in which they are asked.
/// One that cannot be used costs a warning. Touches no network.
std::vector<Tier> openFurtherTiers(const CacheSettings &settings);

/// Whether `openFurtherTiers` would give the same for both.
bool haveSameFurtherTiers(const CacheSettings &a, const CacheSettings &b);

} // namespace tilec

#endif // TILEC_CACHE_TIERS_H
