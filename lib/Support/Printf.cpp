#include "tilec/Support/Printf.h"

#include <algorithm>
#include <bit>
#include <cstdio>

using namespace tilec;

constexpr size_t maxDigits = 3;

std::string PrintfConversion::str() const {
  return "%" + options + (isWide && !isFloat() ? "ll" : "") + letter;
}

/// Removes up to `limit` of `characters` from the front of `text`.
static std::string_view take(std::string_view &text,
                             std::string_view characters, size_t limit) {
  std::string_view front =
      text.substr(0, std::min(text.find_first_not_of(characters), limit));
  text.remove_prefix(front.size());
  return front;
}

/// Removes what follows a `%` from the front of `rest`.
static std::optional<PrintfConversion> takeConversion(std::string_view &rest) {
  constexpr std::string_view flags = "-+ #0", digits = "0123456789";
  PrintfConversion conversion;
  conversion.options = take(rest, flags, flags.size());
  conversion.options += take(rest, digits, maxDigits);
  conversion.options += take(rest, ".", 1);
  if (conversion.options.ends_with('.'))
    conversion.options += take(rest, digits, maxDigits);
  bool isLong = take(rest, "hl", 2).starts_with('l');
  std::string_view letter = take(rest, "diuoxXeEfFgGaA", 1);
  if (letter.empty())
    return std::nullopt;
  conversion.letter = letter.front();
  conversion.isWide = isLong || conversion.isFloat();
  return conversion;
}

Result<PrintfFormat> tilec::parsePrintf(std::string_view format) {
  PrintfFormat parsed;
  for (std::string_view rest = format; !rest.empty();) {
    std::string_view start = rest;
    rest.remove_prefix(1);
    if (start.front() != '%' || !take(rest, "%", 1).empty()) {
      parsed.textAfter += start.front();
      continue;
    }
    std::optional<PrintfConversion> conversion = takeConversion(rest);
    if (!conversion)
      return Error{
          ErrorKind::Type,
          "the format has '" +
              std::string(start.substr(0, start.size() - rest.size() + 1)) +
              "', which is not a conversion of an integer or a float"};
    conversion->textBefore = std::exchange(parsed.textAfter, {});
    parsed.conversions.push_back(std::move(*conversion));
  }
  return parsed;
}

std::string PrintfFormat::apply(std::span<const uint64_t> arguments) const {
  std::string output;
  for (const PrintfConversion &conversion : conversions) {
    uint64_t bits = arguments.front();
    arguments = arguments.subspan(1);
    // The largest double has 309 digits before the 999 that may follow.
    char text[2048];
    std::string format = conversion.str();
    if (conversion.isFloat())
      std::snprintf(text, sizeof(text), format.c_str(),
                    std::bit_cast<double>(bits));
    else if (conversion.isWide)
      std::snprintf(text, sizeof(text), format.c_str(),
                    static_cast<unsigned long long>(bits));
    else
      std::snprintf(text, sizeof(text), format.c_str(), uint32_t(bits));
    output += conversion.textBefore + text;
  }
  return output + textAfter;
}

std::string tilec::escapeForPrintf(std::string_view text) {
  std::string format;
  for (char character : text.substr(0, text.find('\0')))
    format.append(character == '%' ? 2 : 1, character);
  return format;
}

void tilec::writeToStandardOutput(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}
