#include "tilec/Cache/Root.h"
#include "tilec/Cache/Eviction.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Spellings.h"

#include <cerrno>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace tilec;
namespace fs = std::filesystem;

static constexpr std::string_view substituteSuffix = "-XXXXXX";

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
  if (fs::path caches = getEnvPath("XDG_CACHE_HOME").value_or("");
      caches.is_absolute())
    return PreferredRoot{caches / "tilec", false};
  // Accounts with no home have one like /nonexistent, which root could create.
  std::error_code error;
  if (fs::path home = getEnv("HOME").value_or("");
      home.is_absolute() && fs::is_directory(home, error))
    return PreferredRoot{home / ".cache/tilec", false};
  return std::nullopt;
}

static bool needsPrivateFolder(const std::optional<PreferredRoot> &root) {
  return !root || (!root->isExplicit && !DiskStore(root->path).isWritable());
}

std::string tilec::getPrivateFolderPath(const CacheSettings &settings) {
  fs::path parent = settings.temporaryDirectory.empty()
                        ? getEnvPath("TMPDIR").value_or("/tmp")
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

/// The first of this user's folders that were made in place of `path`.
static std::optional<DiskStore> findSubstitute(const fs::path &path) {
  std::set<std::string> candidates;
  std::error_code error;
  for (fs::directory_iterator item(path.parent_path(), error), end;
       !error && item != end; item.increment(error))
    if (const std::string &name = item->path().native();
        name.size() == path.native().size() + substituteSuffix.size() &&
        name.starts_with(path.native() + '-'))
      candidates.insert(name);
  for (const std::string &candidate : candidates)
    if (std::optional<DiskStore> store = openIfPrivate(candidate))
      return store;
  return std::nullopt;
}

/// The substitute that this process last used for each path. It saves a search,
/// and a temporary directory need not allow one.
static auto &substitutes = *new std::map<std::string, std::string>;
static std::mutex substitutesMutex;

static std::optional<DiskStore> findPrivateFolder(const std::string &path) {
  std::optional<DiskStore> store = openIfPrivate(path);
  if (struct stat status; store || lstat(path.c_str(), &status) != 0)
    return store;
  ForkSafeLock lock(substitutesMutex);
  if (std::optional<DiskStore> last = openIfPrivate(substitutes[path]))
    return last;
  std::optional<DiskStore> found = findSubstitute(path);
  if (found)
    substitutes[path] = found->getRoot();
  return found;
}

static Result<DiskStore> createPrivateFolder(const CacheSettings &settings) {
  std::string path = getPrivateFolderPath(settings);
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST)
    return makeSystemError("cannot create '" + path + "'");
  if (std::optional<DiskStore> store = findPrivateFolder(path))
    return std::move(*store);

  std::string substitute = path + std::string(substituteSuffix);
  if (!mkdtemp(substitute.data()))
    return makeSystemError("cannot create a folder beside '" + path + "'");
  std::optional<DiskStore> store = openIfPrivate(substitute);
  if (!store) {
    rmdir(substitute.c_str());
    return Error{ErrorKind::File, "no folder beside '" + path + "' is private"};
  }
  ForkSafeLock lock(substitutesMutex);
  substitutes[path] = substitute;
  return std::move(*store);
}

ActiveRoot tilec::findActiveRoot(const CacheSettings &settings) {
  std::optional<PreferredRoot> root = getPreferredRoot(settings);
  if (!needsPrivateFolder(root))
    return {root->path, DiskStore(root->path)};
  std::string path = getPrivateFolderPath(settings);
  std::optional<DiskStore> store = findPrivateFolder(path);
  return {store ? store->getRoot() : path, std::move(store)};
}

Result<DiskStore> tilec::createActiveRoot(const CacheSettings &settings) {
  std::optional<PreferredRoot> root = getPreferredRoot(settings);
  if (needsPrivateFolder(root))
    return createPrivateFolder(settings);
  DiskStore store(root->path);
  TRY(store.create());
  return store;
}

std::vector<DiskStore> tilec::findReadableRoots(const CacheSettings &settings) {
  std::vector<DiskStore> stores;
  std::optional<PreferredRoot> root = getPreferredRoot(settings);
  if (root)
    stores.emplace_back(root->path);
  if (needsPrivateFolder(root))
    if (auto store = findPrivateFolder(getPrivateFolderPath(settings)))
      stores.push_back(std::move(*store));
  return stores;
}

void tilec::insertInRoot(const CacheSettings &settings, const Entry &entry) {
  auto warn = [](const Error &failure, const std::string &place) {
    warnOnce("cache",
             failure.message + "; keeping compiled kernels in " + place);
  };
  std::optional<std::string> bytes = entry.encode();
  if (!bytes)
    return warn({ErrorKind::File, "an entry is too large for the cache"},
                "memory");
  auto insertIn = [&](const DiskStore &store) {
    return insertWithinBounds(store, entry.key, *bytes, settings.bounds,
                              entry.getCompiler());
  };

  // The preferred root is tried in any case, for the reason that it gives.
  std::optional<PreferredRoot> root = getPreferredRoot(settings);
  std::optional<Error> failure;
  if (root) {
    Result<Insertion> inserted = insertIn(DiskStore(root->path));
    if (inserted)
      return;
    failure = inserted.error();
    if (!needsPrivateFolder(root))
      return warn(*failure, "memory");
  }

  Result<DiskStore> store = createPrivateFolder(settings);
  Result<Insertion> inserted = store ? insertIn(*store) : store.error();
  if (!inserted)
    warn(failure.value_or(inserted.error()), "memory");
  else if (failure)
    warn(*failure, "'" + store->getRoot() + "'");
}
