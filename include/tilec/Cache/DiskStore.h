#ifndef TILEC_CACHE_DISKSTORE_H
#define TILEC_CACHE_DISKSTORE_H

#include "tilec/Cache/Store.h"
#include "tilec/Support/File.h"

namespace tilec {

/// Immutable entries, one to a file, in a folder that is created by the first
/// write. Any number of threads and processes may use one folder at once.
class DiskStore final : public Store {
public:
  /// If `pinned` is open, files are reached through it and not through `root`,
  /// so that nobody can swap a folder that has been checked for another.
  explicit DiskStore(std::string root,
                     FileDescriptor pinned = FileDescriptor());

  const std::string &getRoot() const { return root; }

  /// An entry that is damaged or cannot be read is a miss. Writes nothing.
  std::optional<Entry> find(const Key &key) const override;

  /// Keeps a sound entry of the same key, and replaces a damaged one.
  Result<> insert(const Entry &entry) const;

  /// Whether `insert` has the permissions that it needs. Writes nothing.
  bool isWritable() const;

  struct File {
    Key key;
    uint64_t bytes;
  };
  /// The files that are named like entries, sound or not, in the order of keys.
  Result<std::vector<File>> list() const;

  /// Removes entries and unfinished writes, and no file of any other name.
  Result<> clear() const;

  /// Where the entry of `key` is, or would be, below the root.
  static std::string getRelativePath(const Key &key);

private:
  bool tryInsert(const Key &key, std::string_view bytes) const;

  std::string root;
  FileDescriptor pinned;
  /// The path by which the root is reached.
  std::string base;
};

} // namespace tilec

#endif // TILEC_CACHE_DISKSTORE_H
