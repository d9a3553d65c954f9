#include "Syntax/Lexer.h"

#include "Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::StringRef;

namespace tilec::frontend {

static bool isKeyword(StringRef word) {
  static constexpr std::string_view sorted[] = {
      "False",  "None",   "True",    "and",      "as",       "assert", "async",
      "await",  "break",  "class",   "continue", "def",      "del",    "elif",
      "else",   "except", "finally", "for",      "from",     "global", "if",
      "import", "in",     "is",      "lambda",   "nonlocal", "not",    "or",
      "pass",   "raise",  "return",  "try",      "while",    "with",   "yield"};
  return std::ranges::binary_search(sorted, std::string_view(word));
}

static bool isStringPrefix(StringRef word) {
  return llvm::any_of(
      std::array{"r", "u", "b", "f", "br", "rb", "fr", "rf"},
      [&](StringRef prefix) { return word.equals_insensitive(prefix); });
}

/// Spaces, quotes and signs that arrive by pasting, and are no part of a name.
static bool isStrayCharacter(llvm::UTF32 code) {
  return code <= 0xA9 || code == 0xD7 || (code >= 0x2000 && code <= 0x203E) ||
         (code >= 0x2190 && code <= 0x2BFF) || code == 0x3000 || code == 0xFEFF;
}

static bool isNameByte(char byte) {
  return llvm::isAlnum(byte) || byte == '_' || !llvm::isASCII(byte);
}

static bool isLineEnd(char byte) { return byte == '\n' || byte == '\r'; }
static bool isQuote(char byte) { return byte == '"' || byte == '\''; }

namespace {

/// Python accepts an indentation only if it means the same with tabs of eight
/// columns and of one.
struct Indentation {
  unsigned wide = 0;
  unsigned narrow = 0;
};

class Lexer {
public:
  Lexer(const Source &source, LexExtent extent)
      : source(source), text(source.text), extent(extent),
        line(source.firstLine) {}

  Result<std::vector<Token>> run();
  Result<std::vector<Token>> runOnField(Span before, uint32_t begin);

private:
  bool atEnd() const { return error || position >= text.size(); }
  char peek(size_t ahead = 0) const {
    return position + ahead < text.size() ? text[position + ahead] : '\0';
  }
  Span here() const { return {position, position, line, column}; }
  void advance(size_t bytes = 1);
  void skipComment();
  void emit(Token::Kind kind, Span start);
  void fail(Span start, std::string message);

  Indentation measureIndentation();
  void changeIndentation(Indentation next);
  void lexLogicalLine();
  void lexToken();
  void lexName();
  void lexNumber();
  void lexPunctuation();
  void matchBracket(const Token &token);
  void skipString(Span start, StringRef prefix, unsigned depth);
  void skipField(Span start, unsigned depth);

  const Source &source;
  StringRef text;
  LexExtent extent;
  uint32_t position = 0;
  uint32_t line;
  uint32_t column = 1;
  std::vector<Token> tokens;
  std::vector<Indentation> indents;
  std::vector<Token> openBrackets;
  std::optional<Error> error;
};

} // namespace

/// CRLF counts as one byte.
void Lexer::advance(size_t bytes) {
  for (; bytes > 0 && position < text.size(); --bytes) {
    char byte = text[position++];
    if (byte == '\r' && peek() == '\n')
      ++position;
    if (isLineEnd(byte)) {
      ++line;
      column = 1;
    } else if ((byte & 0xC0) != 0x80) {
      ++column;
    }
  }
}

void Lexer::skipComment() {
  if (peek() == '#')
    while (!atEnd() && !isLineEnd(peek()))
      advance();
}

void Lexer::emit(Token::Kind kind, Span start) {
  tokens.push_back(
      {kind, start.through(here()), text.slice(start.begin, position)});
}

void Lexer::fail(Span start, std::string message) {
  if (!error)
    error = makeError(source, start, ErrorKind::Syntax, std::move(message));
}

Result<std::vector<Token>> Lexer::run() {
  if (text.size() > maxSourceBytes)
    fail(here(), llvm::formatv("the source is larger than {0} MiB",
                               maxSourceBytes >> 20));
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    fail(here(), "the source is in UTF-16; save it as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF"))
    position = 3;
  if (extent == LexExtent::Module)
    indents.emplace_back();

  bool pastDecorators = false;
  while (!atEnd()) {
    Indentation indentation = measureIndentation();
    skipComment();
    if (atEnd() || isLineEnd(peek())) {
      advance();
      continue;
    }
    if (indents.empty())
      indents.push_back(indentation);
    if (extent == LexExtent::FirstDefinition && pastDecorators &&
        indentation.wide <= indents.front().wide)
      break;
    pastDecorators |= peek() != '@';
    changeIndentation(indentation);
    lexLogicalLine();
  }
  if (error)
    return *error;
  for (size_t level = 1; level < indents.size(); ++level)
    emit(Token::Dedent, here());
  emit(Token::End, here());
  return std::move(tokens);
}

Indentation Lexer::measureIndentation() {
  Indentation result;
  for (;; advance()) {
    if (peek() == ' ')
      result = {result.wide + 1, result.narrow + 1};
    else if (peek() == '\t')
      result = {(result.wide / 8 + 1) * 8, result.narrow + 1};
    else if (peek() == '\f')
      result = {};
    else
      return result;
  }
}

void Lexer::changeIndentation(Indentation next) {
  bool consistent = false;
  if (next.wide > indents.back().wide) {
    consistent = next.narrow > indents.back().narrow;
    indents.push_back(next);
    emit(Token::Indent, here());
    if (indents.size() > maxIndentDepth)
      fail(here(), llvm::formatv("more than {0} levels of indentation",
                                 maxIndentDepth - 1));
  } else {
    while (indents.size() > 1 && next.wide < indents.back().wide) {
      indents.pop_back();
      emit(Token::Dedent, here());
    }
    if (next.wide != indents.back().wide)
      fail(here(), "this indentation matches no enclosing block");
    consistent = next.narrow == indents.back().narrow;
  }
  if (!consistent)
    fail(here(), "the indentation mixes tabs and spaces ambiguously");
}

/// Or steps over a space or a comment.
void Lexer::lexToken() {
  char byte = peek();
  Span start = here();
  if (byte == ' ' || byte == '\t' || byte == '\f' || isLineEnd(byte)) {
    advance();
  } else if (byte == '#') {
    skipComment();
  } else if (byte == '\\') {
    if (!isLineEnd(peek(1)))
      fail(start, "a backslash that joins lines must end its line");
    advance(2);
  } else if (llvm::isDigit(byte) || (byte == '.' && llvm::isDigit(peek(1)))) {
    lexNumber();
  } else if (isNameByte(byte)) {
    lexName();
  } else if (isQuote(byte)) {
    skipString(start, "", 0);
    emit(Token::String, start);
  } else {
    lexPunctuation();
  }
}

Result<std::vector<Token>> Lexer::runOnField(Span before, uint32_t begin) {
  position = before.begin;
  line = before.line;
  column = before.column;
  while (position < begin)
    advance();
  auto endsExpression = [&] {
    return peek() == '}' || peek() == ':' ||
           ((peek() == '!' || peek() == '=') && peek(1) != '=');
  };
  while (!atEnd() && !(openBrackets.empty() && endsExpression()))
    lexToken();
  if (error)
    return *error;
  emit(Token::End, here());
  return std::move(tokens);
}

void Lexer::lexLogicalLine() {
  while (!atEnd() && !(isLineEnd(peek()) && openBrackets.empty()))
    lexToken();
  if (!openBrackets.empty())
    fail(openBrackets.back().span,
         llvm::formatv("'{0}' is never closed", openBrackets.back().text));
  emit(Token::Newline, here());
  advance();
}

void Lexer::lexName() {
  Span start = here();
  while (!atEnd() && isNameByte(peek())) {
    if (llvm::isASCII(peek())) {
      advance();
      continue;
    }
    const llvm::UTF8 *first = text.bytes_begin() + position, *next = first;
    llvm::UTF32 code = 0;
    if (llvm::convertUTF8Sequence(&next, text.bytes_end(), &code,
                                  llvm::strictConversion) != llvm::conversionOK)
      return fail(here(), "the source is not valid UTF-8");
    if (isStrayCharacter(code))
      return fail(here(), llvm::formatv("invalid character U+{0:X-4}", code));
    advance(next - first);
  }
  StringRef word = text.slice(start.begin, position);
  if (isQuote(peek()) && isStringPrefix(word)) {
    skipString(start, word, 0);
    return emit(Token::String, start);
  }
  emit(isKeyword(word) ? Token::Keyword : Token::Name, start);
}

/// Finds the end of the literal; the parser checks its digits.
void Lexer::lexNumber() {
  Span start = here();
  auto skipDigits = [&](bool (*isDigit)(char)) {
    while (isDigit(peek()) || peek() == '_')
      advance();
  };
  char radix = llvm::toLower(peek(1));
  if (peek() == '0' && StringRef("xob").contains(radix)) {
    advance(2);
    skipDigits(radix == 'x' ? llvm::isHexDigit : llvm::isDigit);
    return emit(Token::Number, start);
  }
  skipDigits(llvm::isDigit);
  if (peek() == '.') {
    advance();
    skipDigits(llvm::isDigit);
  }
  size_t marker = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
  if (llvm::toLower(peek()) == 'e' && llvm::isDigit(peek(marker))) {
    advance(marker);
    skipDigits(llvm::isDigit);
  }
  if (llvm::toLower(peek()) == 'j')
    advance();
  emit(Token::Number, start);
}

void Lexer::lexPunctuation() {
  static constexpr llvm::StringLiteral longestFirst[] = {
      "**=", "//=", ">>=", "<<=", "...", "**", "//", ">>",
      "<<",  "<=",  ">=",  "==",  "!=",  "->", "+=", "-=",
      "*=",  "/=",  "%=",  "&=",  "|=",  "^=", "@=", ":="};
  Span start = here();
  StringRef rest = text.substr(position);
  const auto *match = llvm::find_if(
      longestFirst, [&](StringRef mark) { return rest.starts_with(mark); });
  if (match != std::end(longestFirst))
    advance(match->size());
  else if (StringRef("()[]{},:.;=+-*/%&|^~<>@").contains(peek()))
    advance();
  else
    return fail(start, llvm::formatv("invalid character U+{0:X-4}",
                                     static_cast<unsigned>(peek())));
  emit(Token::Punctuation, start);
  matchBracket(tokens.back());
}

void Lexer::matchBracket(const Token &token) {
  static constexpr llvm::StringLiteral openers = "([{", closers = ")]}";
  if (openers.contains(token.text[0])) {
    openBrackets.push_back(token);
    if (openBrackets.size() > maxBracketDepth)
      fail(token.span,
           llvm::formatv("more than {0} nested brackets", maxBracketDepth));
  } else if (size_t kind = closers.find(token.text[0]);
             kind != StringRef::npos) {
    if (openBrackets.empty() || openBrackets.back().text[0] != openers[kind])
      return fail(token.span, llvm::formatv("unmatched '{0}'", token.text));
    openBrackets.pop_back();
  }
}

void Lexer::skipString(Span start, StringRef prefix, unsigned depth) {
  bool formatted = prefix.contains_insensitive('f');
  bool isTriple = peek(1) == peek() && peek(2) == peek();
  StringRef quote = text.substr(position, isTriple ? 3 : 1);
  advance(quote.size());
  while (!atEnd() && (isTriple || !isLineEnd(peek()))) {
    if (text.substr(position).starts_with(quote))
      return advance(quote.size());
    if (formatted && peek() == '{' && peek(1) != '{')
      skipField(start, depth + 1);
    else if (formatted && peek() == '{')
      advance(2);
    else // A backslash hides whatever follows, except the start of a field.
      advance(peek() == '\\' && peek(1) != '{' ? 2 : 1);
  }
  fail(start, "this string is never closed");
}

/// Skips `{expression:format}` in an f-string. The expression may hold any
/// quotes and comments, and the format more fields.
void Lexer::skipField(Span start, unsigned depth) {
  if (depth > maxBracketDepth)
    return fail(start, "this f-string is nested too deeply");
  advance();
  unsigned brackets = 0;
  bool inFormat = false;
  while (!atEnd()) {
    char byte = peek();
    if (byte == '}' && brackets == 0)
      return advance();
    if (inFormat) {
      byte == '{' ? skipField(start, depth + 1) : advance();
    } else if (byte == '#') {
      skipComment();
    } else if (isNameByte(byte) || isQuote(byte)) {
      StringRef word = text.substr(position).take_while(isNameByte);
      advance(word.size());
      if (isQuote(peek()))
        skipString(start, isStringPrefix(word) ? word : "", depth);
    } else {
      inFormat = byte == ':' && brackets == 0;
      if (StringRef("([{").contains(byte))
        ++brackets;
      else if (StringRef(")]}").contains(byte) && brackets > 0)
        --brackets;
      advance();
    }
  }
}

Result<std::vector<Token>> tokenize(const Source &source, LexExtent extent) {
  return Lexer(source, extent).run();
}

Result<std::vector<Token>> tokenizeField(const Source &source, Span before,
                                         uint32_t begin) {
  return Lexer(source, LexExtent::Module).runOnField(before, begin);
}

} // namespace tilec::frontend
