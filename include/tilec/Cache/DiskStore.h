#ifndef TILEC_CACHE_DISKSTORE_H
#define TILEC_CACHE_DISKSTORE_H

#include "tilec/Cache/Store.h"
#include "tilec/Support/File.h"

#include <chrono>

namespace tilec {

using FileTime = std::chrono::sys_time<std::chrono::nanoseconds>;

/// Immutable entries, one to a file, in a folder that is created by the first
/// write. Any number of threads and processes may use one folder at once.
/// Eviction.h keeps the folder within bounds.
class DiskStore final : public Store {
public:
  /// If `pinned` is open, files are reached through it and not through `root`,
  /// so that nobody can swap a folder that has been checked for another.
  explicit DiskStore(std::string root,
                     FileDescriptor pinned = FileDescriptor());

  const std::string &getRoot() const { return root; }
  /// Where the entry of `key` is, or would be, below the root.
  static std::string getRelativePath(const Key &key);

  // These write nothing.

  /// An entry that is damaged or cannot be read is a miss.
  std::optional<Entry> find(const Key &key) const override;
  /// The file's bytes, sound or not. A failure leaves its cause in `errno`.
  std::optional<std::string> read(const Key &key) const;
  /// Reads only the file's start, so it may give those of a damaged entry.
  std::optional<Entry> readLabels(const Key &key) const;
  std::vector<Entry> listLabels() const override;

  struct File {
    Key key;
    uint64_t bytes;
    FileTime used;
  };
  /// The files that are named like entries, sound or not, in the order of keys.
  Result<std::vector<File>> list() const;

  /// Whether `insert` has the permissions that it needs.
  bool isWritable() const;

  // These write.

  /// Creates the folder, unless it is there.
  Result<> create() const;

  /// Keeps a sound entry of the same key, replaces a damaged one, and says
  /// whether it used `bytes`.
  Result<bool> insert(const Key &key, std::string_view bytes) const;

  /// Notes a hit for eviction, unless the file is read-only. Between inserts,
  /// it writes at most once a second for each entry.
  void markUsed(const Key &key) const;

  /// Succeeds if the entry is gone, whoever removed it.
  Result<> remove(const Key &key) const;
  /// Removes what writers have left unfinished, if `isStale` for its time.
  void removeUnfinished(const std::function<bool(FileTime)> &isStale) const;
  /// Removes entries and unfinished writes, and no file of any other name.
  Result<> clear() const;

  /// The file on which writers take their locks and keep their tally.
  std::string getLockPath() const { return base + "/.tilec.lock"; }

private:
  std::string getPath(const Key &key) const {
    return base + "/" + getRelativePath(key);
  }
  bool tryCreate() const;
  std::optional<bool> tryInsert(const Key &key, std::string_view bytes) const;
  Result<> removeFile(const std::string &relativePath) const;
  /// Calls `visit` with the relative path of everything in the subfolders.
  Result<> walk(const std::function<void(const std::string &)> &visit) const;

  std::string root;
  FileDescriptor pinned;
  /// The path by which the root is reached.
  std::string base;
};

/// When the file was last written or touched. Nothing if it is not there.
std::optional<FileTime> getModificationTime(const std::string &path);

} // namespace tilec

#endif // TILEC_CACHE_DISKSTORE_H
