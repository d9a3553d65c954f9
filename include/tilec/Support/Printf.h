#ifndef TILEC_SUPPORT_PRINTF_H
#define TILEC_SUPPORT_PRINTF_H

#include "tilec/Support/Error.h"

#include <span>
#include <string_view>
#include <vector>

/// The formats of C's printf that take only numbers.
namespace tilec {

/// One conversion, such as `%-8.3llx`, with the plain text before it.
struct PrintfConversion {
  std::string textBefore;
  /// The flags, the width and the precision: `-8.3`.
  std::string options;
  char letter = 'd';
  /// Whether it takes 64 bits, as all floats do, and not 32.
  bool isWide = false;

  bool isFloat() const {
    return std::string_view("diuoxX").find(letter) == std::string_view::npos;
  }
  bool isSigned() const { return letter == 'd' || letter == 'i'; }
  /// As it is written, without the text before it.
  std::string str() const;
};

struct PrintfFormat {
  std::vector<PrintfConversion> conversions;
  std::string textAfter;

  /// The output, given the bits of an argument for each conversion.
  std::string apply(std::span<const uint64_t> arguments) const;
};

/// A width or a precision may have three digits. `h` and `hh` are ignored.
Result<PrintfFormat> parsePrintf(std::string_view format);

/// The format that prints `text` as it is, up to its first zero byte.
std::string escapeForPrintf(std::string_view text);

/// Writes to standard output at once, and with no other thread's text between.
void writeToStandardOutput(std::string_view text);

} // namespace tilec

#endif // TILEC_SUPPORT_PRINTF_H
