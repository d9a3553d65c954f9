#ifndef TILEC_LIB_COMPILER_KEY_H
#define TILEC_LIB_COMPILER_KEY_H

#include "tilec/Cache/Entry.h"
#include "tilec/Support/Bytes.h"

namespace tilec {

/// Digests named fields into a key. No two lists of fields give one key, and a
/// service may take them from strangers, so the hash is cryptographic.
class KeyBuilder {
public:
  /// The start of `hint` is kept to explain a miss, and is not in the key.
  KeyBuilder &add(std::string name, std::string_view value,
                  std::string_view hint);
  /// For a value that is its own hint.
  KeyBuilder &add(std::string name, std::string_view value) {
    return add(std::move(name), value, value);
  }

  Key getKey() const;
  const std::vector<KeyField> &getFields() const { return fields; }

private:
  /// Each field's name and whole digest.
  ByteWriter digests;
  std::vector<KeyField> fields;
};

/// A digest of the compiler's sources, made by the build.
std::string_view getSourceDigest();

} // namespace tilec

#endif // TILEC_LIB_COMPILER_KEY_H
