#include "tilec/Cache/Tiers.h"
#include "tilec/Cache/Export.h"
#include "tilec/Cache/Remote.h"

using namespace tilec;

std::vector<Tier> tilec::openFurtherTiers(const CacheSettings &settings) {
  std::vector<Tier> tiers;
  for (const std::string &path : settings.layers)
    if (std::shared_ptr<const Store> layer = openLayer(path))
      tiers.push_back({CacheStatus::Layer, std::move(layer)});
  if (std::shared_ptr<const Store> remote = openRemote(settings))
    tiers.push_back({CacheStatus::Remote, std::move(remote)});
  return tiers;
}

bool tilec::haveSameFurtherTiers(const CacheSettings &a,
                                 const CacheSettings &b) {
  return a.layers == b.layers && a.remote == b.remote &&
         a.isRemoteReadOnly == b.isRemoteReadOnly &&
         a.remoteTimeout == b.remoteTimeout;
}
