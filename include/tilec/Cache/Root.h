#ifndef TILEC_CACHE_ROOT_H
#define TILEC_CACHE_ROOT_H

#include "tilec/Cache/DiskStore.h"
#include "tilec/Cache/Settings.h"

/// Where the disk tier lives, from the settings and the environment alone.
namespace tilec {

struct PreferredRoot {
  /// Absolute, and need not exist.
  std::string path;
  /// The user named it, so no other folder may stand in for it.
  bool isExplicit;
};

/// The setting, or `tilec` in the user's folder of caches.
/// Nothing if the user has no home.
std::optional<PreferredRoot> getPreferredRoot(const CacheSettings &settings);

/// Where the private folder is or would be: `tilec-<uid>` in the temporary
/// directory. It is used only if it belongs to this user and admits nobody
/// else. If anything else has its name, a `tilec-<uid>-XXXXXX` stands in.
std::string getPrivateFolderPath(const CacheSettings &settings);

/// The folder that new entries go to: the preferred root, or the private folder
/// in place of a default one that cannot be written.
struct ActiveRoot {
  std::string path;
  /// Missing if it is a private folder that is not there.
  std::optional<DiskStore> store;
};
/// Creates nothing.
ActiveRoot findActiveRoot(const CacheSettings &settings);
/// The same folder, created if need be.
Result<DiskStore> createActiveRoot(const CacheSettings &settings);

/// The folders to look in. A root that has become read-only still answers, so
/// there may be two. Creates nothing.
std::vector<DiskStore> findReadableRoots(const CacheSettings &settings);

/// Adds `entry` to the active root, within its bounds. A root that cannot be
/// written costs one warning in the life of the process.
void insertInRoot(const CacheSettings &settings, const Entry &entry);

} // namespace tilec

#endif // TILEC_CACHE_ROOT_H
