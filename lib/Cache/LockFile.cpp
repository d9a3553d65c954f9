#include "LockFile.h"
#include "tilec/Support/ForkGuard.h"

#include <cerrno>
#include <map>
#include <thread>

#include <fcntl.h>
#include <sys/stat.h>

using namespace tilec;
using namespace std::chrono;

/// Guards `openFiles`, and the opening and closing of what it holds.
static std::mutex mutex;
/// By device and inode: a file has many paths, and a root may be made anew.
/// Never destroyed, since other threads may compile while the process exits.
static auto &openFiles =
    *new std::map<std::pair<dev_t, ino_t>, std::weak_ptr<const FileDescriptor>>;

LockFile::LockFile(const std::string &path) {
  ForkSafeLock lock(mutex);
  struct stat status;
  if (lstat(path.c_str(), &status) == 0)
    if (auto found = openFiles.find({status.st_dev, status.st_ino});
        found != openFiles.end()) {
      file = found->second.lock();
      return;
    }
  file = std::make_shared<FileDescriptor>(
      open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  if (*file && fstat(file->get(), &status) == 0)
    openFiles[{status.st_dev, status.st_ino}] = file;
}

static bool setLock(const FileDescriptor &file, short type, uint64_t byte) {
  struct flock range{
      .l_type = type, .l_whence = SEEK_SET, .l_start = off_t(byte), .l_len = 1};
  return fcntl(file.get(), F_SETLK, &range) == 0;
}

LockFile::~LockFile() {
  if (heldByte)
    setLock(*file, F_UNLCK, *heldByte);
  ForkSafeLock lock(mutex);
  file.reset();
  std::erase_if(openFiles,
                [](const auto &row) { return row.second.expired(); });
}

bool LockFile::lock(uint64_t byte, steady_clock::time_point deadline) {
  // Polls, because only a signal can end the wait of F_SETLKW.
  for (microseconds pause = 50us; !setLock(*file, F_WRLCK, byte);
       pause = std::min<microseconds>(pause * 2, 25ms)) {
    if (errno != EAGAIN && errno != EACCES && errno != EINTR)
      return true;
    if (steady_clock::now() >= deadline)
      return false;
    std::this_thread::sleep_for(pause);
  }
  heldByte = byte;
  return true;
}
