#include "Syntax/Parser.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"

using llvm::StringRef;

namespace tilec::frontend {

const Expr *Parser::parseNumber() {
  const Token &token = take();
  std::string spelling = token.text.lower();
  std::erase(spelling, '_');
  StringRef digits = spelling;
  if (digits.ends_with("j"))
    return makeUnsupported(token.span, "a complex number");

  Expr *literal = makeExpr(Expr::Literal, token.span);
  unsigned radix = digits.consume_front("0x")   ? 16
                   : digits.consume_front("0o") ? 8
                   : digits.consume_front("0b") ? 2
                                                : 10;
  bool valid = !token.text.ends_with("_") && !token.text.contains("__");
  if (radix == 10 && digits.find_first_of(".e") != StringRef::npos) {
    double value = 0;
    valid &= !digits.getAsDouble(value);
    literal->number = value;
  } else {
    valid &= !digits.empty() && (radix != 10 || digits.front() != '0' ||
                                 digits.ltrim('0').empty());
    Integer value = 0;
    for (char digit : digits) {
      valid &= llvm::hexDigitValue(digit) < radix;
      if (__builtin_mul_overflow(value, radix, &value) ||
          __builtin_add_overflow(value, llvm::hexDigitValue(digit), &value))
        return makeUnsupported(token.span, "an integer of more than 127 bits");
    }
    literal->number = value;
  }
  if (!valid)
    fail(token.span, "invalid number");
  return literal;
}

/// Appends the escape that `rest` starts with, less its backslash, and consumes
/// it. Returns false for one that is malformed or names a character.
static bool decodeEscape(StringRef &rest, std::string &into) {
  static constexpr llvm::StringLiteral letters = "\\'\"abfnrtv",
                                       meanings = "\\'\"\a\b\f\n\r\t\v";
  if (rest.consume_front("\r\n") || rest.consume_front("\n") ||
      rest.consume_front("\r"))
    return true;
  if (size_t index = letters.find(rest.front()); index != StringRef::npos) {
    into += meanings[index];
    rest = rest.drop_front();
    return true;
  }
  size_t hexDigits = rest.consume_front("x")   ? 2
                     : rest.consume_front("u") ? 4
                     : rest.consume_front("U") ? 8
                                               : 0;
  StringRef digits = hexDigits ? rest.take_front(hexDigits)
                               : rest.take_front(3).take_while([](char byte) {
                                   return byte >= '0' && byte <= '7';
                                 });
  if (digits.empty() && hexDigits == 0) {
    into += '\\';
    return rest.front() != 'N';
  }
  rest = rest.drop_front(digits.size());
  unsigned code = 0;
  char bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
  char *end = bytes;
  if (digits.size() < hexDigits ||
      digits.getAsInteger(hexDigits ? 16 : 8, code) ||
      !llvm::ConvertCodePointToUTF8(code, end))
    return false;
  into.append(bytes, end);
  return true;
}

/// Appends the value of a string token that is neither bytes nor an f-string.
static bool decodeString(StringRef token, std::string &into) {
  bool isRaw = llvm::toLower(token.front()) == 'r';
  StringRef rest = token.drop_while(llvm::isAlpha);
  size_t quote = rest.size() >= 6 && rest[1] == rest[0] ? 3 : 1;
  rest = rest.drop_front(quote).drop_back(quote);
  while (!rest.empty()) {
    if (!isRaw && rest.consume_front("\\")) {
      if (!decodeEscape(rest, into))
        return false;
    } else if (rest.consume_front("\r\n") || rest.consume_front("\r")) {
      into += '\n';
    } else {
      into += rest.front();
      rest = rest.drop_front();
    }
  }
  return true;
}

const Expr *Parser::parseStrings() {
  Span start = peek().span;
  std::string value;
  StringRef unsupported;
  while (at(Token::String)) {
    StringRef token = take().text;
    StringRef prefix = token.take_while(llvm::isAlpha);
    if (prefix.contains_insensitive('f'))
      unsupported = "an f-string";
    else if (prefix.contains_insensitive('b'))
      unsupported = "a bytes literal";
    else if (!decodeString(token, value))
      unsupported = "this escape sequence";
  }
  if (!unsupported.empty())
    return makeUnsupported(start, unsupported);
  Expr *string = makeExpr(Expr::String, start);
  string->text = StringRef(value).copy(tree.arena);
  return string;
}

} // namespace tilec::frontend
