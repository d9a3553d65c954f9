#include "Source.h"
#include "IRText.h"
#include "tilec/Dialect/Tile/Ops.h"
#include "tilec/Frontend/Frontend.h"
#include "tilec/Support/File.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Target/Diagnostics.h"

#include "mlir/Parser/Parser.h"

#include "llvm/Support/FileSystem.h"

using namespace mlir;
using namespace tilec;

using OwningModule = OwningOpRef<ModuleOp>;

static StringRef dropByteOrderMark(StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

static Result<OwningModule> parseModule(MLIRContext &context,
                                        const TileIRKernel &source) {
  auto makeError = [&](const Twine &message) {
    return Error{ErrorKind::Syntax, message.str(),
                 SourceLocation{source.file, 1, 1}};
  };
  // The parser also needs the final NUL that a std::string has.
  std::string text = dropByteOrderMark(source.text).str();
  if (std::optional<std::string> hazard = findParsingHazard(text))
    return makeError(*hazard);

  ForkGuard guard;
  DiagnosticCollector diagnostics(context);
  OwningModule module =
      parseSourceString<ModuleOp>(text, &context, source.file);
  if (!module) {
    Error error = diagnostics.takeError();
    error.kind = ErrorKind::Syntax;
    return quoteSource(std::move(error), source);
  }
  Block &body = *module->getBody();
  if (!llvm::hasSingleElement(body) || !isa<tile::KernelOp>(body.front()))
    return makeError("expected one 'tile.kernel' and nothing else");
  return module;
}

Result<OwningModule> tilec::loadModule(MLIRContext &context,
                                       const KernelSource &source,
                                       std::string_view target,
                                       Signature *taken) {
  if (const auto *text = std::get_if<TileIRKernel>(&source))
    return parseModule(context, *text);
  const auto &[function, signature] = std::get<PythonKernel>(source);
  frontend::KernelHints hints = TRY(function.getHints(target));
  return frontend::buildKernel(context, function, signature, hints, taken,
                               target);
}

/// Counts from 0, and takes any of the three ends of line that Python does.
static std::optional<std::string> getLine(StringRef text, unsigned index) {
  text = dropByteOrderMark(text);
  for (; index > 0 && !text.empty(); --index) {
    text = text.substr(text.find_first_of("\r\n"));
    text = text.substr(text.starts_with("\r\n") ? 2 : 1);
  }
  if (text.empty())
    return std::nullopt;
  return text.take_front(text.find_first_of("\r\n")).str();
}

static std::optional<std::string> findLine(const SourceLocation &place,
                                           const KernelSource &source) {
  // Tile IR can name any file in a location, and must not get it read.
  if (const auto *ir = std::get_if<TileIRKernel>(&source))
    return ir->file == place.file ? getLine(ir->text, place.line - 1)
                                  : std::nullopt;

  // The host comes first: a notebook's cell is in no file.
  auto kernel = std::get<PythonKernel>(source).function.getSource();
  if (kernel && kernel->file == place.file && kernel->firstLine <= place.line)
    if (auto line = getLine(kernel->text, place.line - kernel->firstLine))
      return line;
  // As in Python, a name such as `<source>` is that of no file.
  if (!place.file.starts_with('<') &&
      llvm::sys::fs::is_regular_file(place.file))
    if (Result<std::string> text = readFile(place.file))
      return getLine(*text, place.line - 1);
  return std::nullopt;
}

Error tilec::quoteSource(Error error, const KernelSource &source) {
  constexpr size_t maxLineBytes = 1000;
  std::optional<std::string> line =
      error.location ? findLine(*error.location, source) : std::nullopt;
  if (!line || line->size() > maxLineBytes)
    return error;
  // Tabs are kept, so that the caret lines up at any tab width.
  std::string margin;
  for (char byte : *line)
    if ((byte & 0xc0) != 0x80 && margin.size() + 1 < error.location->column)
      margin += byte == '\t' ? '\t' : ' ';
  error.details = *line + "\n" + margin + "^" +
                  (error.details.empty() ? "" : "\n" + error.details);
  return error;
}
