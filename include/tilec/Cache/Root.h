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

/// `tilec-<uid>` in the temporary directory, if it exists, belongs to this user
/// and admits nobody else.
std::optional<DiskStore> findPrivateFolder(const CacheSettings &settings);

/// The same, created if need be. If its name is taken by anything else, this
/// process gets a folder with a random name.
Result<DiskStore> createPrivateFolder(const CacheSettings &settings);

/// Where the private folder is or would be.
std::string getPrivateFolderPath(const CacheSettings &settings);

/// Whether entries go to the private folder in place of `root`.
bool needsPrivateFolder(const std::optional<PreferredRoot> &root);

} // namespace tilec

#endif // TILEC_CACHE_ROOT_H
