#include "tilec/Cache/DiskStore.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/Environment.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <memory>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace tilec;
using namespace std::chrono;
namespace fs = std::filesystem;

/// Tells backup programs to skip the folder: https://bford.info/cachedir/
static constexpr std::string_view cacheDirectoryTag =
    "Signature: 8a477f597d28d172789f06886806bc55\n"
    "# Kernels compiled by tilec. Any of them can be deleted.\n";

DiskStore::DiskStore(std::string root, FileDescriptor pinned)
    : root(std::move(root)), pinned(std::move(pinned)),
      base(this->pinned ? this->pinned.getPath() : this->root) {}

std::string DiskStore::getRelativePath(const Key &key) {
  std::string digits = toHex(key);
  return digits.substr(0, 2) + "/" + digits + ".tilec";
}

/// The key whose entry belongs at `relativePath`, if there is one.
static std::optional<Key> getKeyOfPath(std::string_view relativePath) {
  std::string_view name = relativePath.substr(relativePath.find('/') + 1);
  Key key{};
  for (size_t i = 0; i < key.size() && 2 * i + 2 <= name.size(); ++i)
    std::from_chars(&name[2 * i], &name[2 * i] + 2, key[i], 16);
  if (relativePath != DiskStore::getRelativePath(key))
    return std::nullopt;
  return key;
}

static FileTime getTime(const struct stat &status) {
  // Some file systems hold times that nanoseconds cannot.
  constexpr time_t limit = 9'000'000'000;
  return FileTime(seconds(std::clamp(status.st_mtim.tv_sec, -limit, limit)) +
                  nanoseconds(status.st_mtim.tv_nsec));
}

std::optional<FileTime> tilec::getModificationTime(const std::string &path) {
  if (struct stat status; lstat(path.c_str(), &status) == 0)
    return getTime(status);
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

std::optional<std::string> DiskStore::read(const Key &key) const {
  FileDescriptor file = openWithoutWaiting(getPath(key));
  return file ? file.readAll(Entry::maxBytes) : std::nullopt;
}

std::optional<Entry> DiskStore::find(const Key &key) const {
  std::optional<std::string> bytes = read(key);
  if (!bytes)
    return std::nullopt;
  std::optional<Entry> entry = Entry::decode(*bytes);
  if (entry && entry->key == key)
    return entry;
  logMessage("ignoring the damaged entry " + root + "/" + getRelativePath(key));
  return std::nullopt;
}

std::optional<Entry> DiskStore::readLabels(const Key &key) const {
  constexpr size_t usualLabelBytes = 2048;
  std::optional<Entry> labels = Entry::decodeLabels(
      openWithoutWaiting(getPath(key)).readAt(0, usualLabelBytes).value_or(""));
  if (!labels)
    labels = Entry::decodeLabels(read(key).value_or(""));
  return labels && labels->key == key ? labels : std::nullopt;
}

/// A folder that is not there is empty. A failure leaves its cause in `errno`.
static std::optional<std::vector<std::string>>
listNames(const std::string &path) {
  std::unique_ptr<DIR, int (*)(DIR *)> folder(opendir(path.c_str()), closedir);
  if (!folder && errno != ENOENT && errno != ENOTDIR)
    return std::nullopt;
  std::vector<std::string> names;
  while (const dirent *item = folder ? readdir(folder.get()) : nullptr)
    names.emplace_back(item->d_name);
  return names;
}

Result<>
DiskStore::walk(const std::function<void(const std::string &)> &visit) const {
  std::optional<std::vector<std::string>> shards = listNames(base);
  if (!shards)
    return makeSystemError("cannot read '" + root + "'");
  Result<> result;
  for (const std::string &shard : *shards) {
    if (shard.size() != 2 ||
        shard.find_first_not_of("0123456789abcdef") != shard.npos)
      continue;
    if (auto names = listNames(base + "/" + shard))
      for (const std::string &name : *names)
        visit(shard + "/" + name);
    else
      result = makeSystemError("cannot read '" + root + "/" + shard + "'");
  }
  return result;
}

Result<std::vector<DiskStore::File>> DiskStore::list() const {
  std::vector<File> files;
  Result<> walked = walk([&](const std::string &path) {
    struct stat status;
    if (std::optional<Key> key = getKeyOfPath(path);
        key && lstat((base + "/" + path).c_str(), &status) == 0)
      files.push_back({*key, uint64_t(status.st_size), getTime(status)});
  });
  if (!walked)
    return walked.error();
  std::ranges::sort(files, {}, &File::key);
  return files;
}

std::vector<Entry> DiskStore::listLabels() const {
  std::vector<Entry> all;
  (void)walk([&](const std::string &path) {
    if (std::optional<Key> key = getKeyOfPath(path))
      if (std::optional<Entry> labels = readLabels(*key))
        all.push_back(std::move(*labels));
  });
  return all;
}

bool DiskStore::isWritable() const {
  for (fs::path path = base;; path = path.parent_path()) {
    if (faccessat(AT_FDCWD, (path / ".").c_str(), W_OK | X_OK, AT_EACCESS) == 0)
      return true;
    if (errno != ENOENT || !path.has_relative_path())
      return false;
  }
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

/// Creates `path` and its missing parents, for this user alone. Returns false
/// if it was not this call that created `path`, with the cause in `errno`.
static bool createPrivateFolders(const fs::path &path) {
  if (mkdir(path.c_str(), 0700) == 0)
    return true;
  if (errno != ENOENT || !path.has_relative_path())
    return false;
  if (!createPrivateFolders(path.parent_path()) && errno != EEXIST)
    return false;
  return mkdir(path.c_str(), 0700) == 0;
}

static Error makeWriteError(const std::string &root) {
  return makeSystemError("cannot write to the cache in '" + root + "'");
}

bool DiskStore::tryCreate() const {
  // A folder that the user made may hold other things, so it gets no tag.
  if (!createPrivateFolders(base))
    return errno == EEXIST;
  (void)replaceFile(base + "/CACHEDIR.TAG", cacheDirectoryTag);
  return true;
}

Result<> DiskStore::create() const {
  return tryCreate() ? Result<>() : makeWriteError(root);
}

std::optional<bool> DiskStore::tryInsert(const Key &key,
                                         std::string_view bytes) const {
  fs::path path = getPath(key);
  if (!tryCreate() ||
      (mkdir(path.parent_path().c_str(), 0777) != 0 && errno != EEXIST))
    return std::nullopt;
  std::optional<std::string> temporary =
      writeTemporaryFile(path.parent_path(), bytes);
  if (!temporary)
    return std::nullopt;

  // Replacing a live file gives its readers on NFS stale handles, so `rename`
  // is only for a damaged entry, or a file system that has no links.
  std::optional<bool> isUsed;
  if (link(temporary->c_str(), path.c_str()) == 0) {
    isUsed = true;
  } else if (Entry::isSound(read(key).value_or(""), key)) {
    isUsed = false;
  } else {
    rmdir(path.c_str()); // The one thing that `rename` does not replace.
    if (rename(temporary->c_str(), path.c_str()) == 0)
      return true;
  }
  int cause = errno;
  unlink(temporary->c_str());
  errno = cause;
  return isUsed;
}

Result<bool> DiskStore::insert(const Key &key, std::string_view bytes) const {
  // Someone who is clearing the cache may remove a folder or a temporary file,
  // and NFS reports that as a stale handle.
  for (int attempt = 0; attempt < 5; ++attempt) {
    if (std::optional<bool> isUsed = tryInsert(key, bytes))
      return *isUsed;
    if (errno != ENOENT && errno != ESTALE && errno != EBUSY)
      break;
  }
  return makeWriteError(root);
}

void DiskStore::markUsed(const Key &key) const {
  std::string path = getPath(key);
  struct stat status;
  // An owner could set the time of a read-only file.
  if (lstat(path.c_str(), &status) != 0 || (status.st_mode & 0222) == 0)
    return;
  // Every insert writes the lock file, and must not push out what was just hit.
  FileTime used = getTime(status);
  if (getModificationTime(getLockPath()) >= used ||
      abs(floor<seconds>(used) - floor<seconds>(system_clock::now())) >= 1s)
    utimensat(AT_FDCWD, path.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
}

Result<> DiskStore::removeFile(const std::string &relativePath) const {
  if (std::remove((base + "/" + relativePath).c_str()) == 0 || errno == ENOENT)
    return {};
  return makeSystemError("cannot remove '" + root + "/" + relativePath + "'");
}

Result<> DiskStore::remove(const Key &key) const {
  return removeFile(getRelativePath(key));
}

static bool isUnfinished(std::string_view relativePath) {
  return isTemporaryFileName(relativePath.substr(relativePath.find('/') + 1));
}

void DiskStore::removeUnfinished(
    const std::function<bool(FileTime)> &isStale) const {
  (void)walk([&](const std::string &path) {
    if (isUnfinished(path))
      if (auto time = getModificationTime(base + "/" + path);
          time && isStale(*time))
        (void)removeFile(path);
  });
}

Result<> DiskStore::clear() const {
  Result<> result;
  Result<> walked = walk([&](const std::string &path) {
    if (getKeyOfPath(path) || isUnfinished(path))
      if (Result<> removed = removeFile(path); !removed)
        result = removed;
  });
  return walked ? result : walked;
}
