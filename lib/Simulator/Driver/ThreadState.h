// What the C interface sets and reads, and the vendors' functions use.

#ifndef TILEC_SIMULATOR_DRIVER_THREADSTATE_H
#define TILEC_SIMULATOR_DRIVER_THREADSTATE_H

#include "Core/Launch.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

namespace tilec::sim {

struct ProvidedCode {
  llvm::StringRef image;
  llvm::StringRef text;
};

struct ThreadState {
  static ThreadState &get();

  /// What was provided for `image`, if anything; it serves one load.
  std::optional<ProvidedCode> takeCode(const void *image);

  /// Runs a launch with this thread's arrays and seed.
  Result<> run(const Program &program, Launch launch);

  std::optional<ProvidedCode> provided;
  GlobalMemory memory;
  uint64_t seed = 0;
  int (*shouldStop)() = nullptr;
  CountersByLine counters;
  std::string lastError;
};

/// Records why a call fails, and returns `status`.
template <typename Status>
Status refuse(Status status, const llvm::Twine &reason) {
  ThreadState::get().lastError = reason.str();
  return status;
}

/// An argument buffer from a pointer to each argument.
std::vector<uint8_t> packArguments(llvm::ArrayRef<Parameter> parameters,
                                   const void *const *arguments);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_DRIVER_THREADSTATE_H
