#include "Values/Diagnostics.h"

namespace tilec::frontend {

/// Runaway recursion would otherwise list a thousand calls.
constexpr size_t maxDetailLines = 12;

LogicalResult Diagnostics::fail(Error cause) {
  if (cause.location) {
    error = std::move(cause);
    return noteHere("needed here");
  }
  error = makeError(*place.source, place.span, cause.kind,
                    std::move(cause.message));
  if (!cause.details.empty())
    error->details += "\n" + cause.details;
  return llvm::failure();
}

LogicalResult Diagnostics::addNote(const Place *where,
                                   const std::string &message) {
  std::string &details = error->details;
  size_t lines = llvm::count(details, '\n');
  if (lines == maxDetailLines)
    details += "\nnote: and so on";
  if (lines >= maxDetailLines)
    return llvm::failure();
  if (!details.empty())
    details += '\n';
  if (where)
    details += llvm::formatv("{0}:{1}:{2}: ", where->source->file,
                             where->span.line, where->span.column);
  details += "note: " + message;
  return llvm::failure();
}

} // namespace tilec::frontend
