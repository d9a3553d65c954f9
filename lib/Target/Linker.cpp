#include "tilec/Target/Linker.h"
#include "LLVMJob.h"
#include "tilec/Support/File.h"
#include "tilec/Support/ForkGuard.h"

#include "lld/Common/Driver.h"

#include <pthread.h>

LLD_HAS_DRIVER(elf)

using namespace tilec;

static Result<> runLinker(const std::string &input, const std::string &output) {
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
  // A forked child would keep the pipe open, and its reader waiting.
  ForkGuard guard;
  Result<FileDescriptor> input = createMemoryFile(object);
  if (!input)
    return input.error();

  // lld replaces a regular file by renaming, which no memory file allows. It
  // writes straight to a pipe, and that needs a reader at the same time.
  Result<Pipe> pipe = createPipe();
  if (!pipe)
    return pipe.error();
  struct Drain {
    FileDescriptor &from;
    std::optional<std::string> bytes;
  } drain{pipe->readEnd};
  auto run = [](void *argument) -> void * {
    auto *drain = static_cast<Drain *>(argument);
    drain->bytes = drain->from.readAll();
    return nullptr;
  };
  // std::thread would throw where the process may have no more threads.
  pthread_t reader;
  if ((errno = pthread_create(&reader, nullptr, run, &drain)))
    return makeSystemError("cannot start a thread for the linker");

  Result<> linked = runLinker(input->getPath(), pipe->writeEnd.getPath());
  pipe->writeEnd.close();
  pthread_join(reader, nullptr);
  if (!linked)
    return linked.error();
  if (!drain.bytes)
    return Error{ErrorKind::Tool, "cannot read the linker's output"};
  return std::move(*drain.bytes);
}
