#ifndef TILEC_CACHE_REMOTE_H
#define TILEC_CACHE_REMOTE_H

#include "tilec/Cache/Settings.h"
#include "tilec/Cache/Store.h"

#include <memory>

namespace tilec {

/// The store on the HTTP, S3 or Redis server that the settings name, which
/// docs/sharing.md describes. Null if they name none; or, after a warning, if
/// it cannot be used. Loads libraries and reads credentials, but touches no
/// network.
///
/// A look-up takes at most the timeout, and one that fails spares those that
/// follow for a while. What is offered is uploaded in the background, even
/// after the store is gone, and `exit` waits a bounded time for that.
std::shared_ptr<const Store> openRemote(const CacheSettings &settings);

} // namespace tilec

#endif // TILEC_CACHE_REMOTE_H
