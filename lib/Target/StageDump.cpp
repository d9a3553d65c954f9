#include "tilec/Target/StageDump.h"
#include "tilec/Support/File.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

using namespace tilec;

void StageDump::write(const llvm::Twine &name,
                      llvm::function_ref<void(llvm::raw_ostream &)> print) {
  if (!isEnabled() || !status)
    return;
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  print(stream);
  // If this fails, so does the write, which says why.
  (void)llvm::sys::fs::create_directories(folder);
  status = replaceFile(
      llvm::formatv("{0}/{1}.{2:d2}-{3}", folder, stem, count++, name), bytes);
}

void StageDump::write(const llvm::Twine &name, llvm::StringRef bytes) {
  write(name, [&](llvm::raw_ostream &stream) { stream << bytes; });
}
