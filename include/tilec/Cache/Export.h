#ifndef TILEC_CACHE_EXPORT_H
#define TILEC_CACHE_EXPORT_H

#include "tilec/Cache/Eviction.h"

#include <memory>

namespace tilec {

/// Many entries in one file, with an index; docs/formats.md has the format.
/// The file holds keys and no paths, and is read a piece at a time.
class ExportFile final : public Store {
public:
  /// Checks the two ends of the file, so it fails if that was cut.
  static Result<ExportFile> open(const std::string &path);

  std::optional<Entry> find(const Key &key) const override;
  std::vector<Entry> listLabels() const override;

  uint64_t getCount() const { return count; }

  struct Encoded {
    Key key;
    std::string bytes;
  };
  /// The entry at `position` in the index, if it is sound.
  std::optional<Encoded> read(uint64_t position) const;

  /// A row of the index.
  struct Row {
    Key key;
    uint64_t offset;
    uint64_t size;
  };

private:
  ExportFile(FileDescriptor file, uint64_t indexOffset, uint64_t count)
      : file(std::move(file)), indexOffset(indexOffset), count(count) {}

  Row readRow(uint64_t position) const;
  /// Empty if the row does not lie within the entries.
  std::string readBytes(const Row &row) const;

  FileDescriptor file;
  uint64_t indexOffset;
  uint64_t count;
};

/// Replaces the file at `path` with the sound entries of `store`, if there is
/// one, and returns how many they are.
Result<uint64_t> exportEntries(const std::optional<DiskStore> &store,
                               const std::string &path);

struct Imported {
  uint64_t added = 0;
  uint64_t alreadyThere = 0;
  uint64_t overTheCap = 0;
  uint64_t damaged = 0;
};

/// Adds the sound entries of `from` to `to`, as `insertWithinBounds` does.
Result<Imported> importEntries(const ExportFile &from, const DiskStore &to,
                               const CacheBounds &bounds,
                               std::string_view compiler);

/// A root or an export, only to be read. Null, with one warning, if it is
/// neither.
std::shared_ptr<const Store> openLayer(const std::string &path);

} // namespace tilec

#endif // TILEC_CACHE_EXPORT_H
