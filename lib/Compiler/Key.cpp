#include "Key.h"
#include "tilec/Support/Bytes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Endian.h"

using namespace tilec;

static Key digest(std::string_view bytes) {
  return llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes));
}

KeyBuilder &KeyBuilder::set(std::string name, std::string_view value) {
  std::erase_if(digests, [&](const auto &row) { return row.first == name; });
  digests.emplace_back(std::move(name), digest(value));
  return *this;
}

Key KeyBuilder::getKey() const {
  ByteWriter out;
  for (const auto &[name, value] : digests) {
    out.writeString(name);
    out.write(value);
  }
  return digest(out.bytes);
}

std::vector<KeyField> KeyBuilder::getFields() const {
  std::vector<KeyField> fields;
  for (const auto &[name, value] : digests)
    fields.push_back({name, llvm::support::endian::read64le(value.data())});
  return fields;
}
