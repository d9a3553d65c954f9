#include "PTX/Lexer.h"

#include "llvm/ADT/StringExtras.h"

namespace tilec::sim::ptx {

static bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '$' || c == '%' || c == '.';
}

bool Lexer::isWord(llvm::StringRef token) {
  return !token.empty() && isWordCharacter(token.front());
}

std::string Lexer::unquote(llvm::StringRef token) {
  std::string text;
  token.consume_front("\"");
  token.consume_back("\"");
  while (!token.empty()) {
    uint8_t code = 0;
    bool isOctal =
        token.consume_front("\\") && !token.take_front(3).getAsInteger(8, code);
    text += isOctal ? std::string(1, char(code)) : token.take_front().str();
    token = token.substr(isOctal ? 3 : 1);
  }
  return text;
}

void Lexer::skipSpace() {
  while (!rest.empty()) {
    size_t length = 1;
    if (rest.starts_with("//"))
      length = rest.find('\n');
    else if (rest.starts_with("/*"))
      length = std::min(rest.find("*/", 2), rest.size()) + 2;
    else if (!llvm::isSpace(rest.front()))
      return;
    lineNumber += rest.take_front(length).count('\n');
    rest = rest.substr(length);
  }
}

size_t Lexer::tokenLength() const {
  size_t length = 0;
  if (rest.starts_with('"')) {
    while (++length < rest.size() && rest[length] != '"' &&
           rest[length] != '\n')
      length += rest[length] == '\\';
    return length + 1;
  }
  while (length < rest.size()) {
    if (isWordCharacter(rest[length]))
      ++length;
    else if (length && rest.substr(length).starts_with("::"))
      length += 2;
    else
      break;
  }
  return std::max<size_t>(length, 1);
}

llvm::StringRef Lexer::take() {
  skipSpace();
  llvm::StringRef next = rest.take_front(tokenLength());
  rest = rest.drop_front(next.size());
  return std::exchange(token, next);
}

bool Lexer::takeIf(llvm::StringRef expected) {
  if (token != expected)
    return false;
  take();
  return true;
}

void Lexer::skipLine() {
  rest = rest.substr(rest.find('\n'));
  take();
}

} // namespace tilec::sim::ptx
