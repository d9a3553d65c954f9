#include "tilec/Support/File.h"
#include "tilec/Support/Bytes.h"

#include <array>
#include <cerrno>
#include <filesystem>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace tilec;
namespace fs = std::filesystem;

static constexpr std::string_view temporaryPrefix = ".tilec-";
static constexpr std::string_view temporarySuffix = ".tmp";

Error tilec::makeSystemError(std::string_view action) {
  std::string cause = std::generic_category().message(errno);
  return {ErrorKind::File, std::string(action) + ": " + cause};
}

FileDescriptor::~FileDescriptor() {
  int cause = errno;
  close();
  errno = cause;
}

bool FileDescriptor::close() {
  return fd < 0 || ::close(std::exchange(fd, -1)) == 0;
}

std::string FileDescriptor::getPath() const {
  return "/proc/self/fd/" + std::to_string(fd);
}

std::optional<std::string> FileDescriptor::readAll(size_t limit) const {
  std::string bytes;
  std::array<char, 32768> buffer;
  while (bytes.size() <= limit) {
    ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size()));
    if (count < 0)
      return std::nullopt;
    if (count == 0)
      return bytes;
    bytes.append(buffer.data(), count);
  }
  errno = EFBIG;
  return std::nullopt;
}

std::optional<std::string> FileDescriptor::readAt(uint64_t offset,
                                                  size_t size) const {
  std::string bytes(size, '\0');
  for (size_t done = 0; done < bytes.size();) {
    ssize_t count = TEMP_FAILURE_RETRY(
        pread(fd, &bytes[done], size - done, off_t(offset + done)));
    if (count < 0)
      return std::nullopt;
    if (count == 0)
      bytes.resize(done);
    done += count;
  }
  return bytes;
}

/// Writing past the process's limit raises SIGXFSZ, which would end it.
static bool mayGrowTo(int fd, uint64_t size) {
  rlimit limit;
  struct stat status;
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur ||
      (fstat(fd, &status) == 0 && !S_ISREG(status.st_mode)))
    return true;
  errno = EFBIG;
  return false;
}

bool FileDescriptor::writeAt(uint64_t offset, std::string_view bytes) const {
  return mayGrowTo(fd, offset + bytes.size()) &&
         TEMP_FAILURE_RETRY(pwrite(fd, bytes.data(), bytes.size(),
                                   off_t(offset))) == ssize_t(bytes.size());
}

bool FileDescriptor::writeAll(std::string_view bytes) const {
  off_t position = std::max<off_t>(lseek(fd, 0, SEEK_CUR), 0);
  if (!mayGrowTo(fd, position + bytes.size()))
    return false;
  while (!bytes.empty()) {
    ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0)
      return false;
    bytes.remove_prefix(count);
  }
  return true;
}

FileDescriptor tilec::openWithoutWaiting(const std::string &path) {
  return FileDescriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

/// With a standard stream closed, a new descriptor may get its number, which no
/// child can inherit.
static FileDescriptor makeInheritable(int fd) {
  FileDescriptor file(fd);
  if (!file || fd > STDERR_FILENO)
    return file;
  return FileDescriptor(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

Result<Pipe> tilec::createPipe() {
  std::array ends = {-1, -1};
  (void)pipe2(ends.data(), O_CLOEXEC);
  Pipe pipe{makeInheritable(ends[0]), makeInheritable(ends[1])};
  if (!pipe.readEnd || !pipe.writeEnd)
    return makeSystemError("cannot create a pipe");
  return pipe;
}

Result<FileDescriptor> tilec::createMemoryFile(std::string_view contents) {
  FileDescriptor file = makeInheritable(memfd_create("tilec", MFD_CLOEXEC));
  if (!file || !file.writeAll(contents))
    return makeSystemError("cannot create a file in memory");
  return file;
}

Result<std::string> tilec::readFile(const std::string &path, size_t limit) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::optional<std::string> bytes = file ? file.readAll(limit) : std::nullopt;
  if (!bytes)
    return makeSystemError("cannot read '" + path + "'");
  return std::move(*bytes);
}

static void unlinkKeepingErrno(const std::string &path) {
  int cause = errno;
  unlink(path.c_str());
  errno = cause;
}

static FileFiller fillWith(std::string_view bytes) {
  return [bytes](const FileDescriptor &file) { return file.writeAll(bytes); };
}

static std::optional<std::string> fillTemporaryFile(const std::string &folder,
                                                    const FileFiller &fill) {
  // Not mkstemp, whose mode 0600 would keep a team from sharing a cache.
  std::array<uint8_t, 8> random;
  if (getentropy(random.data(), random.size()) != 0)
    return std::nullopt;
  std::string path = fs::path(folder) / temporaryPrefix;
  path.append(toHex(random)).append(temporarySuffix);
  FileDescriptor file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file)
    return std::nullopt;
  if (fill(file) && file.close())
    return path;
  unlinkKeepingErrno(path);
  return std::nullopt;
}

std::optional<std::string> tilec::writeTemporaryFile(const std::string &folder,
                                                     std::string_view bytes) {
  return fillTemporaryFile(folder, fillWith(bytes));
}

bool tilec::isTemporaryFileName(std::string_view name) {
  return name.starts_with(temporaryPrefix) && name.ends_with(temporarySuffix);
}

static bool tryReplaceFile(const std::string &path, const FileFiller &fill) {
  struct stat status;
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    FileDescriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file && fill(file) && file.close();
  }
  std::error_code isNew;
  fs::path target = fs::canonical(path, isNew);
  if (isNew)
    target = path;
  std::optional<std::string> temporary =
      fillTemporaryFile(target.parent_path(), fill);
  if (!temporary)
    return false;
  if (rename(temporary->c_str(), target.c_str()) == 0)
    return true;
  unlinkKeepingErrno(*temporary);
  return false;
}

Result<> tilec::replaceFile(const std::string &path, const FileFiller &fill) {
  if (!tryReplaceFile(path, fill))
    return makeSystemError("cannot write '" + path + "'");
  return {};
}

Result<> tilec::replaceFile(const std::string &path, std::string_view bytes) {
  return replaceFile(path, fillWith(bytes));
}

Result<> tilec::updateFile(const std::string &path, std::string_view bytes) {
  // Only a regular file has a size.
  if (std::error_code none; fs::file_size(path, none) == bytes.size())
    if (Result<std::string> old = readFile(path); old && *old == bytes)
      return {};
  return replaceFile(path, bytes);
}
