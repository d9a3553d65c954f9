#include "tilec/Target/Diagnostics.h"

#include "mlir/IR/Location.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilec;

/// The innermost place in a file that `location` names.
static std::optional<SourceLocation> getSourceLocation(Location location) {
  auto place = location->findInstanceOf<FileLineColRange>();
  if (!place || place.getStartLine() == 0)
    return std::nullopt;
  return SourceLocation{place.getFilename().str(), place.getStartLine(),
                        place.getStartColumn()};
}

static std::string formatNote(Location location, const std::string &text) {
  std::optional<SourceLocation> place = getSourceLocation(location);
  if (!place)
    return "note: " + text;
  return llvm::formatv("{0}:{1}:{2}: note: {3}", place->file, place->line,
                       place->column, text);
}

DiagnosticCollector::DiagnosticCollector(MLIRContext &context)
    : handler(&context, [this](Diagnostic &diagnostic) {
        collect(diagnostic);
        return success(diagnostic.getSeverity() != DiagnosticSeverity::Remark);
      }) {
  context.printOpOnDiagnostic(false);
}

void DiagnosticCollector::collect(Diagnostic &diagnostic) {
  if (first || diagnostic.getSeverity() != DiagnosticSeverity::Error)
    return;
  SmallVector<std::string> notes;
  for (auto call = dyn_cast<CallSiteLoc>(diagnostic.getLocation()); call;
       call = dyn_cast<CallSiteLoc>(call.getCaller()))
    notes.push_back(formatNote(call.getCaller(), "called from here"));
  for (Diagnostic &note : diagnostic.getNotes())
    notes.push_back(note.getLocation() == diagnostic.getLocation()
                        ? "note: " + note.str()
                        : formatNote(note.getLocation(), note.str()));

  std::string message = diagnostic.str();
  bool isOpError = StringRef(message).split(' ').second.starts_with("op ") &&
                   message.starts_with('\'');
  first = {isOpError ? ErrorKind::Internal : ErrorKind::Unsupported,
           std::move(message), getSourceLocation(diagnostic.getLocation()),
           llvm::join(notes, "\n")};
}

Error DiagnosticCollector::takeError() {
  return std::exchange(first, std::nullopt)
      .value_or(Error{ErrorKind::Internal, "a pass failed and gave no reason"});
}
