#include "tilec/Support/Percent.h"
#include "tilec/Support/Bytes.h"

#include <cctype>
#include <charconv>

std::string tilec::encodePercents(std::string_view text,
                                  bool (*isPlain)(char)) {
  std::string encoded;
  for (char c : text) {
    auto byte = static_cast<uint8_t>(c);
    if (c != '%' && isPlain(c))
      encoded += c;
    else
      for (char letter : "%" + toHex({&byte, 1}))
        encoded += static_cast<char>(std::toupper(letter));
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
