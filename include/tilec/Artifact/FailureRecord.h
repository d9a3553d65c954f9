#ifndef TILEC_ARTIFACT_FAILURERECORD_H
#define TILEC_ARTIFACT_FAILURERECORD_H

#include <array>
#include <cstdint>

namespace tilec {

/// Where a GPU kernel that cannot call printf leaves the message of a failed
/// assertion. It lies in pinned host memory, so the host reads it with no call
/// of the driver, all of which fail after a trap.
///
/// The first block to set `isClaimed` fills in the message and then sets
/// `isWritten`. Each block that fails waits for `isPrinted` before it traps, so
/// the message is out before the error can end the process.
///
/// Each word has one side that writes it, since a GPU's exchange is not atomic
/// for the host. Stored kernels depend on the layout: another one needs another
/// `symbol`.
struct FailureRecord {
  /// The module's 64-bit global, in which the loader puts the device's address
  /// of a record. While it is zero, the kernel traps with no message.
  static constexpr const char *symbol = "tilec$failure";
  static constexpr unsigned formatBytes = 4056;

  // Written by the host.
  /// How often a block reads `isPrinted` before it traps regardless.
  uint32_t patience;
  uint32_t isPrinted;

  // Written by the device.
  uint32_t isClaimed;
  uint32_t isWritten;
  std::array<uint64_t, 3> block;
  /// For printf, with a conversion for each of `block`, and a final zero.
  std::array<char, formatBytes> format;
};

static_assert(sizeof(FailureRecord) == 4096);

} // namespace tilec

#endif // TILEC_ARTIFACT_FAILURERECORD_H
