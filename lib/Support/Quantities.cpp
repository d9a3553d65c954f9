#include "tilec/Support/Quantities.h"

#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

bool tilec::parseNumber(std::string_view text, double &value, double limit) {
  double number = 0;
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  bool isValid = error == std::errc() && end == text.end() && number >= 0 &&
                 number <= limit;
  if (isValid)
    value = number;
  return isValid;
}

static constexpr double largestCount = 0x1p62;

bool tilec::parseCount(std::string_view text, uint64_t &value) {
  double number = 0;
  if (!parseNumber(text, number, largestCount) || number != std::floor(number))
    return false;
  value = uint64_t(number);
  return true;
}

bool tilec::parseSize(std::string_view text, uint64_t &value) {
  std::string digits(text);
  auto dropLast = [&](char letter) {
    bool isThere =
        !digits.empty() && std::tolower(uint8_t(digits.back())) == letter;
    if (isThere)
      digits.pop_back();
    return isThere;
  };
  dropLast('b');
  bool needsUnit = dropLast('i');
  double unit = 1;
  for (int power = 1; power <= 4 && unit == 1; ++power)
    if (dropLast(" kmgt"[power]))
      unit = std::ldexp(1, 10 * power);
  dropLast(' ');
  double number = 0;
  if ((needsUnit && unit == 1) ||
      !parseNumber(digits, number, largestCount / unit))
    return false;
  value = uint64_t(number * unit);
  return true;
}

bool tilec::parseSeconds(std::string_view text,
                         std::chrono::milliseconds &value) {
  double seconds = 0;
  if (!parseNumber(text, seconds, 1e8))
    return false;
  value = std::chrono::milliseconds(std::llround(seconds * 1e3));
  return true;
}
