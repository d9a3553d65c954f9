#ifndef TILEC_LIB_COMPILER_PROCESSCACHE_H
#define TILEC_LIB_COMPILER_PROCESSCACHE_H

#include "tilec/Cache/Cache.h"

namespace tilec {

/// The one that `compile` uses, and `configureCache` changes.
Cache &getProcessCache();

} // namespace tilec

#endif // TILEC_LIB_COMPILER_PROCESSCACHE_H
