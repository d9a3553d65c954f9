#include "tilec/Target/Linker.h"
#include "LLVMJob.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Pipes.h"

#include "lld/Common/Driver.h"

LLD_HAS_DRIVER(elf)

using namespace tilec;

static Result<> runLinker(const FileDescriptor &from,
                          const FileDescriptor &to) {
  std::string input = from.getPath(), output = to.getPath();
  std::string messages;
  llvm::raw_string_ostream stream(messages);
  const char *arguments[] = {"ld.lld",      "--shared",    "--no-undefined",
                             "--threads=1", input.c_str(), "-o",
                             output.c_str()};
  ForkSafeLock lock(getLLVMRegistryMutex());
  if (lld::lldMain(arguments, stream, stream, {{lld::Gnu, lld::elf::link}})
          .retCode == 0)
    return {};
  return Error{ErrorKind::Tool, "the linker failed", std::nullopt,
               llvm::StringRef(messages).rtrim().str()};
}

Result<std::string> tilec::linkSharedObject(std::string_view object) {
  return runThroughPipes(object, runLinker);
}
