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

bool FileDescriptor::writeAll(std::string_view bytes) const {
  // Writing past the process's limit raises SIGXFSZ, which would end it.
  rlimit limit;
  struct stat status;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes.size() > limit.rlim_cur &&
      fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
    errno = EFBIG;
    return false;
  }
  while (!bytes.empty()) {
    ssize_t count = TEMP_FAILURE_RETRY(write(fd, bytes.data(), bytes.size()));
    if (count < 0)
      return false;
    bytes.remove_prefix(count);
  }
  return true;
}

Result<Pipe> tilec::createPipe() {
  std::array<int, 2> ends;
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    return makeSystemError("cannot create a pipe");
  return Pipe{FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

Result<FileDescriptor> tilec::createMemoryFile(std::string_view contents) {
  FileDescriptor file(memfd_create("tilec", MFD_CLOEXEC));
  // With a standard stream closed, it would get a number that no child
  // inherits.
  if (file && file.get() <= STDERR_FILENO)
    file =
        FileDescriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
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

std::optional<std::string> tilec::writeTemporaryFile(const std::string &folder,
                                                     std::string_view bytes) {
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
  if (file.writeAll(bytes) && file.close())
    return path;
  unlinkKeepingErrno(path);
  return std::nullopt;
}

bool tilec::isTemporaryFileName(std::string_view name) {
  return name.starts_with(temporaryPrefix) && name.ends_with(temporarySuffix);
}

static bool tryReplaceFile(const std::string &path, std::string_view bytes) {
  struct stat status;
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    FileDescriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file && file.writeAll(bytes) && file.close();
  }
  std::error_code isNew;
  fs::path target = fs::canonical(path, isNew);
  if (isNew)
    target = path;
  std::optional<std::string> temporary =
      writeTemporaryFile(target.parent_path(), bytes);
  if (!temporary)
    return false;
  if (rename(temporary->c_str(), target.c_str()) == 0)
    return true;
  unlinkKeepingErrno(*temporary);
  return false;
}

Result<> tilec::replaceFile(const std::string &path, std::string_view bytes) {
  if (!tryReplaceFile(path, bytes))
    return makeSystemError("cannot write '" + path + "'");
  return {};
}
