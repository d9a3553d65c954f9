#include "Stages.h"

#include "KernelCopy.h"

#include "mlir/IR/AsmState.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using llvm::StringRef;

namespace tilec::inspect {

using Rows = std::vector<Stages::Row>;

static unsigned readNumber(StringRef text) {
  unsigned number = 0;
  text.ltrim().consumeInteger(10, number);
  return number;
}

/// An instruction ends in `!dbg !12`, and the metadata says what that is.
static Rows readLLVM(StringRef text) {
  llvm::DenseMap<unsigned, unsigned> origins;
  Rows rows;
  for (StringRef line : llvm::split(text, '\n')) {
    auto [code, note] = line.split(" !dbg !");
    if (!line.consume_front("!"))
      rows.push_back({code.rtrim(',').str() + (note.ends_with("{") ? " {" : ""),
                      note.empty() ? 0 : 1 + readNumber(note)});
    else
      origins[1 + readNumber(line)] =
          readNumber(line.split("!DILocation(line:").second);
  }
  for (Stages::Row &row : rows)
    row.origin = origins.lookup(row.origin);
  return rows;
}

/// `.loc 1 12 0` holds for the instructions that follow it.
static Rows readAssembly(StringRef text) {
  Rows rows;
  unsigned origin = 0;
  bool isDebugSection = false;
  for (StringRef line : llvm::split(text, '\n')) {
    StringRef word = line.trim();
    if (word.starts_with(".section") || word.starts_with(".amdgpu_metadata"))
      isDebugSection = word.contains(".debug_");
    if (word.consume_front(".loc\t"))
      origin = readNumber(word.split(' ').second);
    else if (!isDebugSection && !word.empty() && !word.starts_with(".file") &&
             !word.starts_with(".cfi_") && !word.starts_with(".Ltmp") &&
             !word.starts_with("$L__tmp") && !word.ends_with("inline asm"))
      rows.push_back({line.str(), word.starts_with(".") ? 0 : origin});
  }
  return rows;
}

namespace {
class Recorder final : public StageSink {
public:
  explicit Recorder(std::vector<Stages::Stage> &stages) : stages(stages) {}

  bool isEnabled() const override { return true; }

  void writeIR(StringRef stage, mlir::Operation *op) override {
    mlir::AsmState::LocationMap places;
    mlir::AsmState state(op, mlir::OpPrintingFlags().useLocalScope(), &places);
    std::string text;
    llvm::raw_string_ostream stream(text);
    op->print(stream, state);
    Rows rows;
    for (StringRef line : llvm::split(text, '\n'))
      rows.push_back({line.str()});
    for (auto [nested, place] : places)
      if (place.first - 1 < rows.size())
        rows[place.first - 1].origin = Stages::getOrigin(nested);
    add(stage == "input" ? "tile IR" : stage, std::move(rows));
  }

  void write(StringRef name, StringRef text) override {
    if (name == "optimized.ll")
      add("LLVM IR", readLLVM(text));
    else if (name.starts_with("code."))
      add(name == "code.ptx" ? "PTX" : "assembly", readAssembly(text));
  }

private:
  void add(StringRef name, Rows rows) {
    if (stages.empty() ||
        !std::ranges::equal(rows, stages.back().rows, {}, &Stages::Row::text,
                            &Stages::Row::text))
      stages.push_back({name.str(), std::move(rows)});
  }

  std::vector<Stages::Stage> &stages;
};
} // namespace

unsigned Stages::getOrigin(mlir::Operation *op) {
  return getPlace(op).value_or(SourceLocation()).line;
}

Result<Stages> Stages::record(tile::KernelOp kernel, const Backend &backend) {
  Stages result;
  std::map<std::pair<std::string, unsigned>, unsigned> numbers;
  auto renumber = [&](mlir::Location location) -> mlir::Location {
    std::optional<SourceLocation> place = getPlace(location);
    if (!place)
      return location;
    auto [known, isNew] =
        numbers.try_emplace({place->file, place->line}, result.origins.size());
    if (isNew)
      result.origins.push_back(*place);
    mlir::Location number = mlir::FileLineColLoc::get(
        kernel.getContext(), "origin", known->second, 0);
    auto name = llvm::dyn_cast<mlir::NameLoc>(location);
    return name ? mlir::NameLoc::get(name.getName(), number) : number;
  };
  // A new operation may take the location of a region's argument.
  kernel.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
    op->setLoc(renumber(op->getLoc()));
    for (mlir::Region &region : op->getRegions())
      for (mlir::BlockArgument argument : region.getArguments())
        argument.setLoc(renumber(argument.getLoc()));
  });
  mlir::ScopedDiagnosticHandler handler(
      kernel.getContext(), [&](mlir::Diagnostic &remark) {
        result.remarks.push_back(
            {remark.str(),
             getPlace(remark.getLocation()).value_or(SourceLocation()).line});
      });
  kernel.setLineInfo(true);
  Recorder recorder(result.stages);
  Result<Artifact> code =
      generateCode(kernel, backend, getAssemblyFormat(backend), recorder);
  return code ? Result<Stages>(std::move(result)) : code.error();
}

} // namespace tilec::inspect
