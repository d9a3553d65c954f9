#include "tilec/Cache/Export.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/Environment.h"

#include <sys/stat.h>

using namespace tilec;

namespace {
struct Header {
  std::array<char, 8> magic;
  uint32_t version;
};
struct Trailer {
  uint64_t indexOffset;
  uint64_t count;
};
} // namespace

using Row = ExportFile::Row;

static constexpr Header header = {{'T', 'I', 'L', 'E', 'C', 'E', 'X', 'P'}, 1};

/// Gives zeros if the file cannot be read there.
template <typename T>
static T readRecord(const FileDescriptor &file, uint64_t offset) {
  return ByteReader(file.readAt(offset, sizeof(T)).value_or("")).read<T>();
}

template <typename T>
static bool writeRecord(const FileDescriptor &file, const T &record) {
  ByteWriter out;
  out.write(record);
  return file.writeAll(out.bytes);
}

Result<ExportFile> ExportFile::open(const std::string &path) {
  auto refuse = [&](const char *reason) {
    return Error{ErrorKind::File, "'" + path + "' " + reason};
  };
  FileDescriptor file = openWithoutWaiting(path);
  struct stat status;
  if (!file || fstat(file.get(), &status) != 0)
    return makeSystemError("cannot read '" + path + "'");
  if (!S_ISREG(status.st_mode))
    return refuse("is not a regular file");
  auto [magic, version] = readRecord<Header>(file, 0);
  if (magic != header.magic)
    return refuse("is not a file that 'tile-cache export' wrote");
  if (version != header.version)
    return refuse("is damaged, or was exported by a later version of tilec");

  uint64_t end =
      std::max<uint64_t>(status.st_size, sizeof(Trailer)) - sizeof(Trailer);
  auto [indexOffset, count] = readRecord<Trailer>(file, end);
  if (count > end / sizeof(Row) || indexOffset != end - count * sizeof(Row) ||
      indexOffset < sizeof(Header))
    return refuse("is cut short or damaged");
  return ExportFile(std::move(file), indexOffset, count);
}

Row ExportFile::readRow(uint64_t position) const {
  return readRecord<Row>(file, indexOffset + position * sizeof(Row));
}

std::string ExportFile::readBytes(const Row &row) const {
  if (row.size > std::min<uint64_t>(indexOffset, Entry::maxBytes) ||
      row.offset > indexOffset - row.size)
    return "";
  return file.readAt(row.offset, row.size).value_or("");
}

std::optional<ExportFile::Encoded> ExportFile::read(uint64_t position) const {
  Row row = readRow(position);
  if (std::string bytes = readBytes(row); Entry::isSound(bytes, row.key))
    return Encoded{row.key, std::move(bytes)};
  return std::nullopt;
}

std::optional<Entry> ExportFile::find(const Key &key) const {
  for (uint64_t low = 0, high = count; low < high;) {
    uint64_t middle = low + (high - low) / 2;
    Row row = readRow(middle);
    if (row.key == key) {
      std::optional<Entry> entry = Entry::decode(readBytes(row));
      return entry && entry->key == key ? std::move(entry) : std::nullopt;
    }
    if (row.key < key)
      low = middle + 1;
    else
      high = middle;
  }
  return std::nullopt;
}

std::vector<Entry> ExportFile::listLabels() const {
  std::vector<Entry> all;
  for (uint64_t position = 0; position < count; ++position)
    if (auto labels = Entry::decodeLabels(readBytes(readRow(position))))
      all.push_back(std::move(*labels));
  return all;
}

Result<uint64_t> tilec::exportEntries(const std::optional<DiskStore> &store,
                                      const std::string &path) {
  std::vector<DiskStore::File> files =
      TRY(store ? store->list() : std::vector<DiskStore::File>());

  // The index comes last, because entries may be evicted meanwhile.
  Trailer trailer{sizeof(Header), 0};
  auto fill = [&](const FileDescriptor &out) {
    if (!writeRecord(out, header))
      return false;
    ByteWriter index;
    for (const DiskStore::File &file : files) {
      std::string bytes = store->read(file.key).value_or("");
      if (!Entry::isSound(bytes, file.key))
        continue;
      if (!out.writeAll(bytes))
        return false;
      index.write(Row{file.key, trailer.indexOffset, bytes.size()});
      trailer.indexOffset += bytes.size();
      ++trailer.count;
    }
    return out.writeAll(index.bytes) && writeRecord(out, trailer);
  };
  TRY(replaceFile(path, fill));
  return trailer.count;
}

Result<Imported> tilec::importEntries(const ExportFile &from,
                                      const DiskStore &to,
                                      const CacheBounds &bounds,
                                      std::string_view compiler) {
  Imported counts;
  for (uint64_t position = 0; position < from.getCount(); ++position) {
    std::optional<ExportFile::Encoded> entry = from.read(position);
    if (!entry) {
      ++counts.damaged;
      continue;
    }
    Insertion outcome =
        TRY(insertWithinBounds(to, entry->key, entry->bytes, bounds, compiler));
    counts.added += outcome == Insertion::Added;
    counts.alreadyThere += outcome == Insertion::AlreadyThere;
    counts.overTheCap += outcome == Insertion::OverTheCap;
  }
  return counts;
}

std::shared_ptr<const Store> tilec::openLayer(const std::string &path) {
  if (struct stat status;
      stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode))
    return std::make_shared<DiskStore>(path);
  Result<ExportFile> file = ExportFile::open(path);
  if (file)
    return std::make_shared<ExportFile>(std::move(*file));
  warnOnce("layer " + path,
           file.error().message + "; ignoring this layer of the cache");
  return nullptr;
}
