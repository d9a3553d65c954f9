#ifndef TILEC_CACHE_ENTRY_H
#define TILEC_CACHE_ENTRY_H

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilec {

/// A cryptographic digest of all that an entry's payload depends on.
using Key = std::array<uint8_t, 32>;

/// A short digest of one of the things in a key. Comparing these between two
/// entries tells why their keys differ.
struct KeyField {
  std::string name;
  uint64_t digest = 0;

  bool operator==(const KeyField &) const = default;
};

/// One immutable value. The cache only keeps the labels; it never reads them.
struct Entry {
  Key key{};
  /// What the payload is, such as `ptx` or `cubin`.
  std::string kind;
  std::string kernel;
  std::string target;
  /// Seconds since 1970.
  int64_t created = 0;
  std::vector<KeyField> fields;
  std::string payload;

  /// Neither a payload nor its encoding may be longer.
  static constexpr size_t maxBytes = size_t(1) << 28;

  /// The byte format, which docs/cache.md describes. Gives nothing if the entry
  /// is too long.
  std::optional<std::string> encode() const;

  /// Gives nothing unless `bytes` are exactly what `encode` made.
  static std::optional<Entry> decode(std::string_view bytes);

  bool operator==(const Entry &) const = default;
};

} // namespace tilec

#endif // TILEC_CACHE_ENTRY_H
