#ifndef TILEC_LIB_CACHE_LOCKFILE_H
#define TILEC_LIB_CACHE_LOCKFILE_H

#include "tilec/Support/File.h"

#include <chrono>
#include <memory>

namespace tilec {

/// A lock on one byte of a file, against other processes but not other threads.
///
/// These are classic `fcntl` locks, which end with their process. `flock` and
/// OFD locks would stay held by a forked child after the holder died. The price
/// is that closing any descriptor of the file drops them all, so every LockFile
/// of one file shares one descriptor.
class LockFile {
public:
  /// Creates the file if need be, but not its folder.
  explicit LockFile(const std::string &path);
  ~LockFile();
  LockFile(const LockFile &) = delete;
  LockFile &operator=(const LockFile &) = delete;

  /// Holds -1 if the file could not be opened for writing.
  const FileDescriptor &getFile() const { return *file; }

  /// Returns false if another process still holds `byte` at `deadline`. Where
  /// there can be no locks, it returns true at once. Succeeds at most once.
  bool lock(uint64_t byte, std::chrono::steady_clock::time_point deadline = {});

private:
  std::shared_ptr<const FileDescriptor> file;
  std::optional<uint64_t> heldByte;
};

} // namespace tilec

#endif // TILEC_LIB_CACHE_LOCKFILE_H
