#include "Key.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Endian.h"

using namespace tilec;

static Key digest(std::string_view bytes) {
  return llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes));
}

/// Cuts between characters.
static std::string shorten(std::string_view text) {
  size_t end = 200;
  if (text.size() <= end)
    return std::string(text);
  while (end > 0 && (text[end] & 0xc0) == 0x80)
    --end;
  return std::string(text.substr(0, end)) + "...";
}

KeyBuilder &KeyBuilder::add(std::string name, std::string_view value,
                            std::string_view hint) {
  Key whole = digest(value);
  digests.writeString(name);
  digests.write(whole);
  fields.push_back({std::move(name),
                    llvm::support::endian::read64le(whole.data()),
                    shorten(hint)});
  return *this;
}

Key KeyBuilder::getKey() const { return digest(digests.bytes); }
