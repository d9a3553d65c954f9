// A libFuzzer target for the readers of entries and exports.

#include "tilec/Cache/Export.h"
#include "tilec/Support/Checksum.h"

#include <cstdlib>

using namespace tilec;

static void require(bool condition) {
  if (!condition)
    std::abort();
}

static void readEntry(std::string_view bytes) {
  std::optional<Entry> labels = Entry::decodeLabels(bytes);
  bool isSound = Entry::isSound(bytes, labels.value_or(Entry()).key);
  std::optional<Entry> entry = Entry::decode(bytes);
  if (!entry)
    return;
  require(isSound && Entry::decode(*entry->encode()) == entry);
  entry->payload.clear();
  require(entry == labels);
}

static void readExport(std::string_view bytes) {
  Result<FileDescriptor> memory = createMemoryFile(bytes);
  Result<ExportFile> file = ExportFile::open(memory->getPath());
  if (!file)
    return;
  for (const Entry &labels : file->listLabels())
    require(file->find(labels.key).value_or(labels).key == labels.key);
  for (uint64_t position = 0; position < file->getCount(); ++position)
    if (std::optional<ExportFile::Encoded> entry = file->read(position))
      require(Entry::decodeLabels(entry->bytes)->key == entry->key);
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  std::string bytes(data, data + size);
  readEntry(bytes);
  readExport(bytes);
  // No mutation would get past the checksum, so it is put right.
  bytes.resize(size - std::min(size, checksumBytes));
  appendChecksum(bytes);
  readEntry(bytes);
  return 0;
}
