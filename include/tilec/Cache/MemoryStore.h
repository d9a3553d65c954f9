#ifndef TILEC_CACHE_MEMORYSTORE_H
#define TILEC_CACHE_MEMORYSTORE_H

#include "tilec/Cache/Entry.h"

#include <list>
#include <map>
#include <memory>

namespace tilec {

/// The most recently used entries. Not safe to share between threads.
class MemoryStore {
public:
  /// Null if there is none.
  std::shared_ptr<const Entry> find(const Key &key);
  /// Drops others until all fit in `capacity` bytes.
  void insert(std::shared_ptr<const Entry> entry, size_t capacity);
  void clear() { shrinkTo(0); }

  using Entries = std::list<std::shared_ptr<const Entry>>;
  const Entries &getEntries() const { return entries; }

private:
  void shrinkTo(size_t limit);

  size_t bytes = 0;
  /// The most recently used first.
  Entries entries;
  std::map<Key, Entries::iterator> index;
};

} // namespace tilec

#endif // TILEC_CACHE_MEMORYSTORE_H
