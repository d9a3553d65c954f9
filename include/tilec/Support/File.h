#ifndef TILEC_SUPPORT_FILE_H
#define TILEC_SUPPORT_FILE_H

#include "tilec/Support/Error.h"

#include <functional>
#include <string_view>

namespace tilec {

/// An error of the kind File: `action: ` and the text of `errno`.
Error makeSystemError(std::string_view action);

/// Owns a descriptor, or holds -1.
class FileDescriptor {
public:
  FileDescriptor() = default;
  explicit FileDescriptor(int fd) : fd(fd) {}
  FileDescriptor(FileDescriptor &&other) : fd(std::exchange(other.fd, -1)) {}
  FileDescriptor &operator=(FileDescriptor other) {
    std::swap(fd, other.fd);
    return *this;
  }
  ~FileDescriptor();

  explicit operator bool() const { return fd >= 0; }
  int get() const { return fd; }

  /// A name under /proc by which this process, or a child that inherits the
  /// descriptor, can open the same file.
  std::string getPath() const;

  // These return false or nothing on failure, and leave the cause in `errno`.

  /// Reads to the end; more than `limit` bytes is a failure.
  std::optional<std::string> readAll(size_t limit = SIZE_MAX) const;
  /// Reads `size` bytes from `offset`, or fewer where the file ends.
  std::optional<std::string> readAt(uint64_t offset, size_t size) const;
  /// These fail, with no signal, where they would pass the file size limit.
  bool writeAt(uint64_t offset, std::string_view bytes) const;
  bool writeAll(std::string_view bytes) const;
  /// Where a network file system reports a failed write.
  bool close();

private:
  int fd = -1;
};

/// Opens a file to read at offsets, without waiting if it is a pipe.
FileDescriptor openWithoutWaiting(const std::string &path);

struct Pipe {
  FileDescriptor readEnd;
  FileDescriptor writeEnd;
};
Result<Pipe> createPipe();

/// A file that lives in memory and has no name, holding `contents`. The
/// process's file size limit applies to it.
Result<FileDescriptor> createMemoryFile(std::string_view contents = {});

/// Reads a whole file, or a pipe or device, of at most `limit` bytes.
Result<std::string> readFile(const std::string &path, size_t limit = SIZE_MAX);

/// Writes `bytes` to a new file `.tilec-<16 hex digits>.tmp` in `folder`, with
/// the mode that the umask gives, and returns its path. A failure leaves no
/// file, and leaves its cause in `errno`.
std::optional<std::string> writeTemporaryFile(const std::string &folder,
                                              std::string_view bytes);
bool isTemporaryFileName(std::string_view name);

/// Readers see the old contents or the new, and a failure leaves the old.
/// A link is followed, and a pipe or device is simply written to.
Result<> replaceFile(const std::string &path, std::string_view bytes);

/// The same, but leaves a file that has these bytes untouched, so that a build
/// sees a new time only where there are new contents.
Result<> updateFile(const std::string &path, std::string_view bytes);

/// Writes a file's contents, or returns false with the cause in `errno`.
using FileFiller = std::function<bool(const FileDescriptor &)>;
Result<> replaceFile(const std::string &path, const FileFiller &fill);

} // namespace tilec

#endif // TILEC_SUPPORT_FILE_H
