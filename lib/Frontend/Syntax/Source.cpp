#include "Syntax/Source.h"

#include "llvm/ADT/STLExtras.h"

using llvm::StringRef;

namespace tilec::frontend {

/// A generated file may have lines of any length.
constexpr size_t maxShownBytes = 160;

static bool startsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

Error makeError(const Source &source, Span span, ErrorKind kind,
                std::string message) {
  StringRef text = source.text;
  StringRef before = text.take_front(span.begin);
  before = before.substr(before.find_last_of("\r\n") + 1);
  before.consume_front("\xEF\xBB\xBF");
  before = before.take_back(maxShownBytes).drop_until(startsCharacter);

  StringRef rest = text.substr(span.begin);
  size_t length = std::min(
      {rest.find_first_of(StringRef("\r\n\0", 3)), rest.size(), maxShownBytes});
  while (length < rest.size() && !startsCharacter(rest[length]))
    ++length;
  rest = rest.take_front(length);

  std::string details = (before + rest).str() + "\n";
  // Tabs are kept, so that the caret lines up at any tab width.
  for (char byte : llvm::make_filter_range(before, startsCharacter))
    details += byte == '\t' ? '\t' : ' ';
  details += '^';
  StringRef marked = rest.take_front(span.end - span.begin).substr(1);
  details.append(llvm::count_if(marked, startsCharacter), '~');
  return {kind, std::move(message),
          SourceLocation{source.file, span.line, span.column},
          std::move(details)};
}

} // namespace tilec::frontend
