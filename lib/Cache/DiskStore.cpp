#include "tilec/Cache/DiskStore.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/Environment.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace tilec;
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

/// The key whose entry belongs at `path`, if there is one.
static std::optional<Key> getKeyOfPath(const fs::path &path) {
  std::string name = path.filename();
  Key key{};
  for (size_t i = 0; i < key.size() && 2 * i + 2 <= name.size(); ++i)
    std::from_chars(&name[2 * i], &name[2 * i + 2], key[i], 16);
  if (!path.native().ends_with("/" + DiskStore::getRelativePath(key)))
    return std::nullopt;
  return key;
}

std::optional<Entry> DiskStore::find(const Key &key) const {
  std::string path = "/" + getRelativePath(key);
  // Opening a pipe of that name would otherwise wait for a writer.
  FileDescriptor file(
      open((base + path).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file)
    return std::nullopt;
  std::optional<Entry> entry =
      Entry::decode(file.readAll(Entry::maxBytes).value_or(""));
  if (entry && entry->key == key)
    return entry;
  logMessage("ignoring the damaged entry " + root + path);
  return std::nullopt;
}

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

bool DiskStore::tryInsert(const Key &key, std::string_view bytes) const {
  // A folder that the user made may hold other things, so it gets no tag.
  if (createPrivateFolders(base))
    (void)replaceFile(base + "/CACHEDIR.TAG", cacheDirectoryTag);
  else if (errno != EEXIST)
    return false;

  fs::path path = base + "/" + getRelativePath(key);
  if (mkdir(path.parent_path().c_str(), 0777) != 0 && errno != EEXIST)
    return false;
  std::optional<std::string> temporary =
      writeTemporaryFile(path.parent_path(), bytes);
  if (!temporary)
    return false;

  // Replacing a live file gives its readers on NFS stale handles, so `rename`
  // is only for a damaged entry, or a file system that has no links.
  bool published = link(temporary->c_str(), path.c_str()) == 0 || find(key);
  if (!published) {
    rmdir(path.c_str()); // The one thing that `rename` does not replace.
    published = rename(temporary->c_str(), path.c_str()) == 0;
  }
  int cause = errno;
  unlink(temporary->c_str());
  errno = cause;
  return published;
}

Result<> DiskStore::insert(const Entry &entry) const {
  std::optional<std::string> bytes = entry.encode();
  if (!bytes)
    return Error{ErrorKind::File, "the entry is too large for the cache"};
  // Someone who is clearing the cache may remove a folder or a temporary file.
  for (int attempt = 0; attempt < 3; ++attempt) {
    if (tryInsert(entry.key, *bytes))
      return {};
    if (errno != ENOENT)
      break;
  }
  return makeSystemError("cannot write to the cache in '" + root + "'");
}

bool DiskStore::isWritable() const {
  for (fs::path path = base;; path = path.parent_path()) {
    if (faccessat(AT_FDCWD, (path / ".").c_str(), W_OK | X_OK, AT_EACCESS) == 0)
      return true;
    if (errno != ENOENT || !path.has_relative_path())
      return false;
  }
}

/// Everything in the root's subfolders of two hex digits.
static Result<std::vector<fs::path>> listShardedFiles(const std::string &base,
                                                      const std::string &root) {
  std::vector<fs::path> paths;
  for (unsigned i = 0; i < 256; ++i) {
    std::string shard = "/" + toHex(std::array{uint8_t(i)});
    std::error_code error;
    for (fs::directory_iterator it(base + shard, error), end; it != end;
         it.increment(error))
      paths.push_back(it->path());
    if (error && error != std::errc::no_such_file_or_directory &&
        error != std::errc::not_a_directory)
      return Error{ErrorKind::File,
                   "cannot read '" + root + shard + "': " + error.message()};
  }
  std::ranges::sort(paths);
  return paths;
}

Result<std::vector<DiskStore::File>> DiskStore::list() const {
  Result<std::vector<fs::path>> paths = listShardedFiles(base, root);
  if (!paths)
    return paths.error();
  std::vector<File> files;
  for (const fs::path &path : *paths) {
    struct stat status;
    if (auto key = getKeyOfPath(path); key && lstat(path.c_str(), &status) == 0)
      files.push_back({*key, uint64_t(status.st_size)});
  }
  return files;
}

Result<> DiskStore::clear() const {
  Result<std::vector<fs::path>> paths = listShardedFiles(base, root);
  if (!paths)
    return paths.error();
  Result<> result;
  for (const fs::path &path : *paths)
    if ((getKeyOfPath(path) || isTemporaryFileName(path.filename().native())) &&
        std::remove(path.c_str()) != 0 && errno != ENOENT)
      result = makeSystemError("cannot remove '" + root +
                               path.native().substr(base.size()) + "'");
  return result;
}
