#ifndef TILEC_UNITTESTS_CACHE_ENTRIES_H
#define TILEC_UNITTESTS_CACHE_ENTRIES_H

#include "tilec/Cache/DiskStore.h"

namespace tilec::test {

inline Entry makeEntry(uint8_t id, size_t bytes = 1000) {
  return {{id},
          "cubin",
          "matmul",
          "sm_80",
          1700000000,
          {{"ir", id}, {"target", 2, "sm_80"}, {"compiler", 3, "this"}},
          std::string(bytes, char(id))};
}

inline Result<bool> put(const DiskStore &store, const Entry &entry) {
  return store.insert(entry.key, *entry.encode());
}

} // namespace tilec::test

#endif // TILEC_UNITTESTS_CACHE_ENTRIES_H
