#ifndef TILEC_LIB_FRONTEND_SYNTAX_LEXER_H
#define TILEC_LIB_FRONTEND_SYNTAX_LEXER_H

#include "Syntax/Source.h"

namespace tilec::frontend {

struct Token {
  enum Kind : uint8_t {
    Name,
    Keyword,
    Number,
    /// With its prefix and quotes. An f-string is one token, fields and all.
    String,
    Punctuation,
    Newline,
    Indent,
    Dedent,
    End,
  };

  Kind kind;
  Span span;
  llvm::StringRef text;
};

enum class LexExtent : uint8_t {
  Module,
  /// The first statement with its decorators, at whatever indentation it has.
  FirstDefinition,
};

/// Splits Python 3.13 into tokens, which point into `source`. Brackets are
/// balanced, each Indent has its Dedent, each statement ends in a Newline, and
/// the last token is End.
Result<std::vector<Token>> tokenize(const Source &source, LexExtent extent);

/// The tokens of the expression in an f-string's field, which starts at byte
/// `begin`. `before` is any earlier place, to count lines and columns from. The
/// End token is at what follows the expression: `}`, `:`, `!` or `=`.
Result<std::vector<Token>> tokenizeField(const Source &source, Span before,
                                         uint32_t begin);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_SYNTAX_LEXER_H
