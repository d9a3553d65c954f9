#include "tilec/Target/StageDump.h"
#include "tilec/Support/File.h"

#include "mlir/IR/Operation.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace tilec;

/// With locations, so that a stage that is replayed still points at the source.
void StageDump::writeIR(llvm::StringRef stage, mlir::Operation *op) {
  if (!isEnabled())
    return;
  std::string text;
  llvm::raw_string_ostream stream(text);
  op->print(stream, mlir::OpPrintingFlags().enableDebugInfo().useLocalScope());
  write(stage.str() + ".mlir", text + "\n");
}

void StageDump::write(llvm::StringRef name, llvm::StringRef bytes) {
  if (!isEnabled() || !status)
    return;
  // If this fails, so does the write, which says why.
  (void)llvm::sys::fs::create_directories(folder);
  status = replaceFile(
      llvm::formatv("{0}/{1}.{2:d2}-{3}", folder, stem, count++, name), bytes);
}
