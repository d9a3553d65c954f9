#ifndef TILEC_SIMULATOR_PTX_LEXER_H
#define TILEC_SIMULATOR_PTX_LEXER_H

#include "llvm/ADT/StringRef.h"

namespace tilec::sim::ptx {

/// Splits PTX into words, quoted strings and single other characters. A word
/// keeps its dots and double colons: "ld.shared::cta.b32" and "%tid.x" are one
/// each.
class Lexer {
public:
  explicit Lexer(llvm::StringRef text) : rest(text) { take(); }

  /// The next token; empty at the end.
  llvm::StringRef peek() const { return token; }
  unsigned line() const { return lineNumber; }

  llvm::StringRef take();
  bool takeIf(llvm::StringRef expected);
  void skipLine();
  void skipToEnd() { token = rest = rest.substr(rest.size()); }

  static bool isWord(llvm::StringRef token);
  /// What a quoted string stands for.
  static std::string unquote(llvm::StringRef token);

private:
  void skipSpace();
  size_t tokenLength() const;

  llvm::StringRef token;
  llvm::StringRef rest;
  unsigned lineNumber = 1;
};

} // namespace tilec::sim::ptx

#endif // TILEC_SIMULATOR_PTX_LEXER_H
