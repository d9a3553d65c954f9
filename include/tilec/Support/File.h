#ifndef TILEC_SUPPORT_FILE_H
#define TILEC_SUPPORT_FILE_H

#include "tilec/Support/Error.h"

#include <string_view>

namespace tilec {

/// An error of the kind File: `action: ` and the text of `errno`.
Error makeSystemError(std::string_view action);

/// Owns a descriptor, or holds -1.
class FileDescriptor {
public:
  explicit FileDescriptor(int fd = -1) : fd(fd) {}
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
  bool writeAll(std::string_view bytes) const;
  /// Where a network file system reports a failed write.
  bool close();

private:
  int fd;
};

struct Pipe {
  FileDescriptor readEnd;
  FileDescriptor writeEnd;
};
Result<Pipe> createPipe();

/// A file that lives in memory and has no name, holding `contents`.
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

} // namespace tilec

#endif // TILEC_SUPPORT_FILE_H
