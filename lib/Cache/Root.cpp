#include "tilec/Cache/Root.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"

#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace tilec;
namespace fs = std::filesystem;

/// Has no final slash either.
static std::string makeAbsolute(const fs::path &given) {
  std::error_code error;
  fs::path path = fs::absolute(given, error);
  if (error)
    return given;
  return path.has_filename() ? path : path.parent_path();
}

std::optional<PreferredRoot>
tilec::getPreferredRoot(const CacheSettings &settings) {
  if (!settings.directory.empty())
    return PreferredRoot{makeAbsolute(settings.directory), true};

  // The XDG specification says to ignore a relative path.
  if (fs::path caches = getEnv("XDG_CACHE_HOME").value_or("");
      caches.is_absolute())
    return PreferredRoot{caches / "tilec", false};
  // Accounts with no home have one like /nonexistent, which root could create.
  std::error_code error;
  if (fs::path home = getEnv("HOME").value_or("");
      home.is_absolute() && fs::is_directory(home, error))
    return PreferredRoot{home / ".cache/tilec", false};
  return std::nullopt;
}

bool tilec::needsPrivateFolder(const std::optional<PreferredRoot> &root) {
  return !root || (!root->isExplicit && !DiskStore(root->path).isWritable());
}

std::string tilec::getPrivateFolderPath(const CacheSettings &settings) {
  fs::path parent = settings.temporaryDirectory.empty()
                        ? getEnv("TMPDIR").value_or("/tmp")
                        : settings.temporaryDirectory;
  return makeAbsolute(parent / ("tilec-" + std::to_string(geteuid())));
}

static std::optional<DiskStore> openIfPrivate(const std::string &path) {
  FileDescriptor folder(
      open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status;
  if (!folder || fstat(folder.get(), &status) != 0 ||
      status.st_uid != geteuid() || (status.st_mode & 0777) != 0700)
    return std::nullopt;
  return DiskStore(path, std::move(folder));
}

std::optional<DiskStore>
tilec::findPrivateFolder(const CacheSettings &settings) {
  return openIfPrivate(getPrivateFolderPath(settings));
}

Result<DiskStore> tilec::createPrivateFolder(const CacheSettings &settings) {
  std::string path = getPrivateFolderPath(settings);
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST)
    return makeSystemError("cannot create '" + path + "'");
  if (std::optional<DiskStore> store = openIfPrivate(path))
    return std::move(*store);

  static std::mutex mutex;
  static auto &substitutes = *new std::map<std::string, std::string>;
  ForkSafeLock lock(mutex);
  std::string &substitute = substitutes[path];
  if (substitute.empty()) {
    std::string name = path + "-XXXXXX";
    if (!mkdtemp(name.data()))
      return makeSystemError("cannot create a folder beside '" + path + "'");
    substitute = name;
  }
  if (std::optional<DiskStore> store = openIfPrivate(substitute))
    return std::move(*store);
  return Error{ErrorKind::File, "'" + substitute + "' is not private"};
}
