#ifndef TILEC_LIB_COMPILER_KEY_H
#define TILEC_LIB_COMPILER_KEY_H

#include "tilec/Cache/Entry.h"

namespace tilec {

/// Digests named fields into a key. No two lists of fields give one key, and a
/// service may take them from strangers, so the hash is cryptographic.
class KeyBuilder {
public:
  /// A field of the same name is replaced.
  KeyBuilder &set(std::string name, std::string_view value);

  Key getKey() const;
  std::vector<KeyField> getFields() const;

private:
  std::vector<std::pair<std::string, Key>> digests;
};

/// A digest of the compiler's sources, made by the build.
std::string_view getSourceDigest();

} // namespace tilec

#endif // TILEC_LIB_COMPILER_KEY_H
