#include "tilec/Support/Quantities.h"
#include "tilec/Support/Spellings.h"

#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

bool tilec::parseNumber(std::string_view text, double &value, double limit) {
  std::string digits(text);
  std::erase(digits, '_');
  const char *last = digits.data() + digits.size();
  double number = 0;
  auto [end, error] = std::from_chars(digits.data(), last, number);
  bool isValid =
      error == std::errc() && end == last && number >= 0 && number <= limit;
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
  constexpr std::pair<std::string_view, double> units[] = {
      {"", 1e3},       {"ms", 1},        {"s", 1e3},   {"sec", 1e3},
      {"second", 1e3}, {"seconds", 1e3}, {"m", 6e4},   {"min", 6e4},
      {"minute", 6e4}, {"minutes", 6e4}, {"h", 3.6e6}, {"hour", 3.6e6},
      {"hours", 3.6e6}};
  size_t end = text.find_last_of("0123456789.") + 1;
  std::string unit = toLowerCase(unwrapSetting(text.substr(end)));
  for (auto [name, milliseconds] : units)
    if (double count = 0;
        unit == name &&
        parseNumber(text.substr(0, end), count, 1e11 / milliseconds)) {
      value = std::chrono::milliseconds(std::llround(count * milliseconds));
      return true;
    }
  return false;
}
