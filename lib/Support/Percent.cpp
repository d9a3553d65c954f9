#include "tilec/Support/Percent.h"

#include <charconv>

std::string tilec::encodePercents(std::string_view text) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string encoded;
  for (char c : text) {
    auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte > '~' || c == '%' || c == '"' || c == '\\')
      encoded += {'%', digits[byte / 16], digits[byte % 16]};
    else
      encoded += c;
  }
  return encoded;
}

std::string tilec::decodePercents(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned char byte = 0;
    const char *at = text.data();
    bool isEscape = text.size() >= 3 && *at == '%' &&
                    std::from_chars(at + 1, at + 3, byte, 16).ptr == at + 3;
    decoded += isEscape ? static_cast<char>(byte) : *at;
    text.remove_prefix(isEscape ? 3 : 1);
  }
  return decoded;
}
