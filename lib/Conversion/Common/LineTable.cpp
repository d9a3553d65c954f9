#include "tilec/Conversion/Common/LineTable.h"
#include "tilec/Support/Percent.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace tilec;

static DIFile *getFile(const Module &module, mlir::FileLineColLoc place) {
  std::string path = place.getFilename().str();
  // ptxas reads only ASCII, and no escapes. The simulator decodes the path.
  if (module.getTargetTriple().isNVPTX())
    path = encodePercents(
        path, [](char c) { return isPrint(c) && c != '"' && c != '\\'; });
  return DIFile::get(module.getContext(), path, "");
}

void LineTable::begin(tile::KernelOp kernel, Function &function) {
  auto place = kernel.getLoc()->findInstanceOf<mlir::FileLineColLoc>();
  if (!kernel.getLineInfo() || !place)
    return;
  Module &module = *function.getParent();
  module.addModuleFlag(Module::Warning, "Debug Info Version",
                       DEBUG_METADATA_VERSION);
  DIBuilder debug(module);
  DIFile *file = getFile(module, place);
  // With any more than directives, ptxas would stop optimising.
  debug.createCompileUnit(dwarf::DW_LANG_Python, file, "tilec",
                          /*isOptimized=*/true, "", 0, "",
                          module.getTargetTriple().isNVPTX()
                              ? DICompileUnit::DebugDirectivesOnly
                              : DICompileUnit::LineTablesOnly);
  scope = debug.createFunction(
      file, kernel.getName(), function.getName(), file, place.getLine(),
      debug.createSubroutineType({}), place.getLine(), DINode::FlagZero,
      DISubprogram::SPFlagDefinition | DISubprogram::SPFlagOptimized);
  function.setSubprogram(scope);
  debug.finalize();
}

void LineTable::enter(IRBuilderBase &b, mlir::Operation *op) const {
  if (!scope)
    return;
  auto place = op->getLoc()->findInstanceOf<mlir::FileLineColLoc>();
  if (!place)
    return;
  LLVMContext &context = b.getContext();
  DIScope *within = scope;
  if (place.getFilename() != scope->getFilename())
    within = DILexicalBlockFile::get(
        context, scope, getFile(*b.GetInsertBlock()->getModule(), place), 0);
  b.SetCurrentDebugLocation(
      DILocation::get(context, place.getLine(), place.getColumn(), within));
}
