#ifndef TILEC_LIB_FRONTEND_BUILTINS_TEXT_H
#define TILEC_LIB_FRONTEND_BUILTINS_TEXT_H

// Strings. One that shows a tile is a `Compound::Text`, which can be printed
// and joined; any other is a String.

#include "Builtins/Arguments.h"

namespace tilec::frontend {

inline bool isText(const Value &value) {
  return value.is<String>() || value.as(Compound::Text);
}

/// Strings and Fields. They may point into `text`.
llvm::ArrayRef<Value> getPieces(const Value &text);

/// `texts`, one after another.
FailureOr<Value> joinTexts(Builder &b, llvm::ArrayRef<Value> texts);

/// `str(value)`, or with a `format`, `f"{value:format}"`.
FailureOr<Value> formatValue(Builder &b, const Value &value,
                             llvm::StringRef format = {});

/// A text for a diagnostic, with a description in place of each tile.
std::string spellText(const Value &text);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_BUILTINS_TEXT_H
