#include "tilec/Inspect/Report.h"

#include "KernelCopy.h"
#include "Remarks.h"
#include "Stages.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Target/GPUBackend.h"
#include "tilec/Target/Targets.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using llvm::formatv;
using llvm::StringRef;

namespace tilec::inspect {

constexpr StringRef style =
#include "Report.css.inc"
    ;
constexpr StringRef script =
#include "Report.js.inc"
    ;

static std::string escape(StringRef text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printHTMLEscaped(text, stream);
  return escaped;
}

/// At any of the three ends of line that Python takes.
static std::vector<StringRef> splitLines(StringRef text) {
  std::vector<StringRef> lines;
  text.consume_front("\xEF\xBB\xBF");
  while (!text.empty()) {
    lines.push_back(text.take_front(text.find_first_of("\r\n")));
    text = text.substr(lines.back().size());
    text = text.substr(text.starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

template <typename Range>
static std::string joinNumbers(const Range &numbers,
                               StringRef separator = " ") {
  return llvm::join(
      llvm::map_range(numbers, [](auto each) { return std::to_string(each); }),
      separator);
}

namespace {
/// Elements with one `data-origin` belong to one line of source.
struct Page {
  void write(const SourceReader &readSource);
  void writeFigures();
  void writeRemarks();
  void writeSource(const SourceReader &readSource);
  void writeStages();
  void writeLayouts();

  const Artifact &artifact;
  const Backend &backend;
  tile::KernelOp kernel;
  const Stages &stages;
  llvm::raw_ostream &out;
};
} // namespace

void Page::writeFigures() {
  auto write = [&](StringRef name, const std::string &value) {
    out << formatv("<div><dt>{0}</dt><dd>{1}</dd></div>", name, value);
  };
  auto spell = [](std::optional<uint64_t> number, StringRef unit) {
    return number ? formatv("{0:N}{1}", *number, unit).str() : "needs ptxas";
  };
  const auto *gpu = dynamic_cast<const GPUBackend *>(&backend);
  out << "<dl>";
  if (gpu) {
    write("Threads in a block", spell(artifact.threads, ""));
    write("Registers of a thread", spell(artifact.registers, ""));
    write("Spills", spell(artifact.spillBytes, " B"));
    write("Shared memory", spell(artifact.sharedBytes, " B"));
    Occupancy occupancy = gpu->getMultiprocessor().getOccupancy(artifact);
    write("Occupancy",
          formatv("{0:P0}<small>{1} block{2} on a multiprocessor, limited by "
                  "{3}</small>",
                  occupancy.share, occupancy.blocks,
                  occupancy.blocks == 1 ? "" : "s", occupancy.limit));
  } else {
    write("Stored tiles of a thread", spell(artifact.sharedBytes, " B"));
  }
  out << "</dl>\n";
}

void Page::writeRemarks() {
  std::vector<Stages::Remark> remarks =
      collectRemarks(kernel, stages, artifact);
  out << "<ul id=\"remarks\">";
  for (const auto &[text, origin] : remarks) {
    out << formatv("<li data-origin=\"{0}\"><b>Line {1}</b> {2}</li>\n", origin,
                   stages.origins[origin].line, escape(text));
  }
  out << (remarks.empty() ? "<li class=\"none\">No remarks.</li>" : "")
      << "</ul>\n";
}

void Page::writeSource(const SourceReader &readSource) {
  // Lines that made no code are shown if they are this near to one that did.
  constexpr unsigned context = 4;
  llvm::MapVector<StringRef, std::map<unsigned, unsigned>> files;
  for (auto [origin, place] : llvm::drop_begin(llvm::enumerate(stages.origins)))
    files[place.file][place.line] = origin;

  out << "<section id=\"source\">";
  for (auto &[file, origins] : files) {
    std::string text = readSource(file.str());
    std::vector<StringRef> lines = splitLines(text);
    out << "<h2>" << escape(file) << "</h2><pre>";
    unsigned next = 1;
    for (auto [line, origin] : origins) {
      auto following = origins.upper_bound(line);
      unsigned end =
          following != origins.end() && following->first <= line + 2 * context
              ? following->first
              : line + 1;
      if (next < line)
        out << (next > 1 ? "<div class=\"gap\"></div>" : "");
      for (next = line; next < end; ++next)
        out << formatv("<div data-origin=\"{0}\" data-line=\"{1}\">{2}</div>",
                       next == line ? origin : 0, next,
                       escape(next - 1 < lines.size() ? lines[next - 1] : ""));
    }
    out << "</pre>";
  }
  out << "</section>\n";
}

void Page::writeLayouts() {
  llvm::MapVector<mlir::Type, llvm::SetVector<unsigned>> users;
  kernel.walk([&](mlir::Operation *op) {
    for (mlir::Type type : op->getResultTypes())
      if (auto tile = mlir::dyn_cast<mlir::RankedTensorType>(type);
          tile && tile.getEncoding() && tile.getNumElements() > 1)
        users[tile.clone(mlir::IntegerType::get(op->getContext(), 1))].insert(
            Stages::getOrigin(op));
  });
  if (users.empty())
    return;
  out << "<article data-name=\"layouts\"><p>A colour is a warp, and a shade a "
         "lane. Point at an element to see its register.</p>";
  for (auto &[type, origins] : users) {
    auto tile = mlir::cast<mlir::RankedTensorType>(type);
    auto layout =
        mlir::cast<tilegpu::LayoutAttr>(tile.getEncoding()).getValue();
    out << formatv(
        "<figure data-origin=\"{0}\" data-shape=\"{1}\" "
        "data-registers=\"{2}\" data-lanes=\"{3}\" "
        "data-warps=\"{4}\"><figcaption><b>{5}</b>, with {6} for each "
        "thread{7}</figcaption></figure>\n",
        joinNumbers(origins), joinNumbers(tile.getShape()),
        joinNumbers(layout.registers.columns),
        joinNumbers(layout.lanes.columns), joinNumbers(layout.warps.columns),
        joinNumbers(tile.getShape(), " × "), layout.registers.getNumInputs(),
        layout.hasCopies() ? " and copies in several" : "");
  }
  out << "</article>";
}

void Page::writeStages() {
  out << "<section id=\"stages\"><nav></nav>";
  for (const auto &[name, rows] : stages.stages) {
    out << "<article data-name=\"" << escape(name) << "\"><pre>";
    for (const auto &[text, origin] : rows)
      out << formatv("<div data-origin=\"{0}\">{1}</div>", origin,
                     escape(text));
    out << "</pre></article>\n";
  }
  writeLayouts();
  out << "</section>\n";
}

void Page::write(const SourceReader &readSource) {
  std::string title = escape(kernel.getName()) + " for " + artifact.target;
  out << "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n"
      << "<meta name=\"viewport\" content=\"width=device-width\">\n<title>"
      << title << "</title>\n<style>" << style << "</style>\n<header><h1>"
      << title << "</h1><code>" << escape(artifact.signature.parametersStr())
      << "</code>";
  writeFigures();
  writeRemarks();
  out << "</header><main>";
  writeSource(readSource);
  writeStages();
  out << "</main><script>" << script << "</script></html>\n";
}

Result<std::string> writeReport(const Artifact &artifact,
                                std::string_view tileIR,
                                const SourceReader &readSource) {
  const Backend *backend = TRY(getBackend(artifact.target));
  std::optional<ForkGuard> guard(std::in_place);
  KernelCopy copy(tileIR);
  Result<Stages> stages = Stages::record(copy.get(), *backend);
  guard.reset();
  if (!stages)
    return stages.error();
  std::string page;
  llvm::raw_string_ostream stream(page);
  Page{artifact, *backend, copy.get(), *stages, stream}.write(readSource);
  return page;
}

} // namespace tilec::inspect
