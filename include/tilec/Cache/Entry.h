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
  /// For people: the value or a hint of it, such as `sm_80`. May be empty.
  std::string text;

  bool operator==(const KeyField &) const = default;
};

/// One immutable value. All but the payload are its labels, which are for
/// listing, explaining and evicting it, and never decide a hit.
struct Entry {
  Key key{};
  /// What the payload is, such as `ptx` or `cubin`.
  std::string kind;
  std::string kernel;
  std::string target;
  /// When the making of the payload began, in nanoseconds since 1970.
  int64_t created = 0;
  std::vector<KeyField> fields;
  std::string payload;

  /// The text of the field `compiler`: the build that made the entry.
  std::string_view getCompiler() const;

  /// Neither a payload nor its encoding may be longer.
  static constexpr size_t maxBytes = size_t(1) << 28;

  /// The byte format, which docs/formats.md describes. Gives nothing if the
  /// entry is too long.
  std::optional<std::string> encode() const;

  /// Gives nothing unless `bytes` are what `encode` made. Allocates at most
  /// `maxExpansion` times their size for the payload, whatever they claim.
  static std::optional<Entry> decode(std::string_view bytes);
  static constexpr size_t maxExpansion = 64;

  /// An entry with no payload, from the first bytes of one in any version of
  /// the format. The checksum is not looked at.
  static std::optional<Entry> decodeLabels(std::string_view start);

  /// Whether `bytes` are an undamaged entry for `key`, in any version.
  static bool isSound(std::string_view bytes, const Key &key);

  bool operator==(const Entry &) const = default;
};

} // namespace tilec

#endif // TILEC_CACHE_ENTRY_H
