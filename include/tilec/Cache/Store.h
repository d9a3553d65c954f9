#ifndef TILEC_CACHE_STORE_H
#define TILEC_CACHE_STORE_H

#include "tilec/Cache/Entry.h"

namespace tilec {

/// A place that holds entries. Safe to share between threads, and to use in a
/// child after `fork`. No operation fails: what cannot be read is a miss.
class Store {
public:
  virtual ~Store() = default;

  /// A sound entry whose key is `key`, or nothing.
  virtual std::optional<Entry> find(const Key &key) const = 0;

  /// Every entry without its payload, if the store can list them. Slow.
  virtual std::vector<Entry> listLabels() const { return {}; }

  /// Tells a tier below the root of an entry that was just made. It may keep
  /// the entry, now or later, and should not make the caller wait.
  virtual void offer(const Entry &entry) const {}

  /// Has a tier below the root keep `entry` now, unless it has a sound entry of
  /// that key, and gives the one that it then has. Nothing if it keeps none.
  virtual std::optional<Entry> claim(const Entry &entry) const {
    return std::nullopt;
  }
};

} // namespace tilec

#endif // TILEC_CACHE_STORE_H
