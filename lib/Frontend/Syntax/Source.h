#ifndef TILEC_LIB_FRONTEND_SYNTAX_SOURCE_H
#define TILEC_LIB_FRONTEND_SYNTAX_SOURCE_H

#include "tilec/Frontend/Host.h"

#include "llvm/ADT/StringRef.h"

namespace tilec::frontend {

/// A range of bytes in a source's text, and where it starts in the file.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;
  uint32_t line = 1;
  uint32_t column = 1;

  /// From the start of this span to the end of `last`.
  Span through(Span last) const { return {begin, last.end, line, column}; }
};

/// A whole file is held in the same way as one function of it.
using Source = FunctionSource;

/// An error at `span`, with its line and a caret as the details.
Error makeError(const Source &source, Span span, ErrorKind kind,
                std::string message);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_SYNTAX_SOURCE_H
