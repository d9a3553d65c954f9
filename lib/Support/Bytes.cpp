#include "tilec/Support/Bytes.h"

using namespace tilec;

std::string tilec::toHex(std::span<const uint8_t> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (uint8_t byte : bytes) {
    text += digits[byte >> 4];
    text += digits[byte & 15];
  }
  return text;
}

std::string_view ByteReader::readBytes(uint64_t size) {
  overran |= size > rest.size();
  if (overran)
    return {};
  std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}
