#ifndef TILEC_LIB_RUNTIME_FAILURERECORDS_H
#define TILEC_LIB_RUNTIME_FAILURERECORDS_H

#include "tilec/Artifact/FailureRecord.h"
#include "tilec/Support/Error.h"

#include <functional>
#include <map>
#include <mutex>
#include <unistd.h>

namespace tilec::runtime {

/// The host's side of one driver's `FailureRecord`s, of which each context (for
/// HIP, each device) may have one. From the first on, a thread prints their
/// messages as they come, and the exit of the process prints what is left. So
/// neither this object nor a record may ever be destroyed.
class FailureRecords {
public:
  /// A simulated launch has ended when it returns, so no thread watches it; and
  /// its context survives a trap, so its record serves again.
  explicit FailureRecords(bool isSimulated) : isSimulated(isSimulated) {}

  /// Calls `connect` if the code in `image` reports through a record. If that
  /// fails the kernel can still run, so the error is only logged.
  static void connectIfUsed(std::string_view image,
                            const std::function<Result<>()> &connect);

  /// Pins a record in the current context, and gives the device's address.
  using Pin = std::function<Result<uint64_t>(FailureRecord *)>;

  /// The device's address of the context's record. Calls `pin` if that is new.
  Result<uint64_t> getAddress(uint64_t contextId, const Pin &pin);

  /// Writes to standard output each message that has not been printed yet.
  void print();

private:
  struct Pinned {
    FailureRecord *record;
    uint64_t address;
  };

  void startWatching();

  const bool isSimulated;
  /// The child of a `fork` has neither the GPU nor its pinned memory.
  const pid_t owner = getpid();
  /// Held around `Pin`, which may fail and so call `print`.
  std::mutex pinning;
  /// Held to print, and beside `pinning` to change `byContext`.
  std::mutex mutex;
  std::map<uint64_t, Pinned> byContext;
};

} // namespace tilec::runtime

#endif // TILEC_LIB_RUNTIME_FAILURERECORDS_H
