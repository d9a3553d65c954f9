#ifndef TILEC_UNITTESTS_CACHE_ENTRIES_H
#define TILEC_UNITTESTS_CACHE_ENTRIES_H

#include "tilec/Cache/Entry.h"

namespace tilec::test {

inline Entry makeEntry(uint8_t id, size_t bytes = 1000) {
  return {{id},
          "cubin",
          "matmul",
          "sm_80",
          1700000000,
          {{"ir", 1}, {"target", 2}},
          std::string(bytes, char(id))};
}

} // namespace tilec::test

#endif // TILEC_UNITTESTS_CACHE_ENTRIES_H
