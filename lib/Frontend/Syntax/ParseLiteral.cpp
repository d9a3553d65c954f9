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

const Expr *Parser::makeString(Span start, StringRef text) {
  Expr *string = makeExpr(Expr::String, start);
  string->text = text.copy(tree.arena);
  return string;
}

/// `rest` follows a `{`, and `place` is somewhere before it. Both move on.
StringRef Parser::parseField(StringRef &rest, Span &place, Exprs &pieces) {
  const char *text = tree.source.text.data();
  Result<std::vector<Token>> inner =
      tokenizeField(tree.source, place, rest.data() - text);
  if (!inner || text + inner->back().span.begin >= rest.end())
    return "this f-string";
  place = inner->back().span;
  rest = rest.drop_front(text + place.begin - rest.data());
  if (!rest.consume_front(":") && !rest.starts_with("}"))
    return "'!' or '=' in an f-string";
  StringRef format = rest.take_until([](char byte) { return byte == '}'; });
  if (format.contains('{'))
    return "a format that is not literal";
  rest = rest.substr(format.size() + 1);

  std::swap(tokens, *inner);
  size_t outerPosition = std::exchange(position, 0);
  Span outerPrevious = previous, start = peek().span;
  Expr *field = makeExpr(Expr::Field, start, {parseExpressions()});
  field->text = format;
  pieces.push_back(field);
  if (!at(Token::End))
    failExpected("'}'");
  std::swap(tokens, *inner);
  position = error ? tokens.size() - 1 : outerPosition;
  previous = outerPrevious;
  return {};
}

/// Adds to `text`, which each field first moves to `pieces`.
StringRef Parser::parseString(const Token &token, std::string &text,
                              Exprs &pieces) {
  StringRef prefix = token.text.take_while(llvm::isAlpha);
  if (prefix.contains_insensitive('b'))
    return "a bytes literal";
  bool isRaw = prefix.contains_insensitive('r');
  bool hasFields = prefix.contains_insensitive('f');
  StringRef rest = token.text.drop_front(prefix.size());
  size_t quote =
      rest.size() >= 6 && rest[1] == rest[0] && rest[2] == rest[0] ? 3 : 1;
  rest = rest.drop_front(quote).drop_back(quote);
  Span place = token.span;
  while (!rest.empty() && !error) {
    if (!isRaw && rest.size() > 1 && rest.consume_front("\\")) {
      if (!decodeEscape(rest, text))
        return "this escape sequence";
    } else if (rest.consume_front("\r\n") || rest.consume_front("\r")) {
      text += '\n';
    } else if (hasFields &&
               (rest.starts_with("{{") || rest.starts_with("}}"))) {
      text += rest.front();
      rest = rest.drop_front(2);
    } else if (hasFields && rest.consume_front("{")) {
      pieces.push_back(makeString(token.span, std::exchange(text, {})));
      if (StringRef what = parseField(rest, place, pieces); !what.empty())
        return what;
    } else {
      text += rest.front();
      rest = rest.drop_front();
    }
  }
  return {};
}

const Expr *Parser::parseStrings() {
  Span start = peek().span;
  std::string text;
  Exprs pieces;
  StringRef unsupported;
  while (at(Token::String))
    if (Token token = take(); unsupported.empty())
      unsupported = parseString(token, text, pieces);
  if (!unsupported.empty())
    return makeUnsupported(start, unsupported);
  pieces.push_back(makeString(start, text));
  return pieces.size() == 1 ? pieces[0]
                            : makeExpr(Expr::FString, start, pieces);
}

} // namespace tilec::frontend
