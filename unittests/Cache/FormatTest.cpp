#include "../Support/Sandbox.h"
#include "Entries.h"
#include "tilec/Cache/Export.h"
#include "tilec/Support/Checksum.h"

#include <cstring>
#include <random>

using namespace tilec;
using namespace tilec::test;

static thread_local size_t largestAllocation = 0;

void *operator new(size_t size) {
  largestAllocation = std::max(largestAllocation, size);
  return std::malloc(size);
}
void operator delete(void *memory) noexcept { std::free(memory); }
void operator delete(void *memory, size_t) noexcept { std::free(memory); }

/// Makes the checksum fit whatever was done to an entry.
static std::string reseal(std::string bytes) {
  bytes.resize(bytes.size() - std::min(bytes.size(), checksumBytes));
  appendChecksum(bytes);
  return bytes;
}

TEST(Entry, IsCompressedAndDecodesBack) {
  for (size_t bytes : {0, 1, 63, 64, 1000000}) {
    Entry entry = makeEntry(1, bytes);
    EXPECT_EQ(Entry::decode(*entry.encode()), entry);
    EXPECT_LT(entry.encode()->size(), 300 + bytes / Entry::maxExpansion);
  }
}

TEST(Entry, AnyCutOrFlippedBitIsRefused) {
  std::string bytes = *makeEntry(1).encode();
  for (size_t i = 0; i < bytes.size(); ++i) {
    EXPECT_FALSE(Entry::decode(bytes.substr(0, i))) << i;
    for (int bit = 0; bit < 8; ++bit) {
      std::string changed = bytes;
      changed[i] ^= 1 << bit;
      EXPECT_FALSE(Entry::decode(changed) || Entry::isSound(changed, {1})) << i;
    }
  }
}

TEST(Entry, OfALaterVersionIsSoundAndHasLabelsButIsNoHit) {
  std::string bytes = *makeEntry(1).encode() + "something new";
  bytes[8] = 2;
  bytes = reseal(bytes);
  EXPECT_TRUE(Entry::isSound(bytes, {1}));
  EXPECT_EQ(Entry::decodeLabels(bytes), makeEntry(1, 0));
  EXPECT_FALSE(Entry::decode(bytes));
}

namespace {
struct Formats : Sandbox {
  size_t pick(size_t count) { return generator() % count; }

  Entry makeRandomEntry() {
    Entry entry = makeEntry(pick(256), pick(3000));
    entry.key[pick(32)] = generator();
    entry.kernel.resize(pick(2) ? pick(40) : 250 + pick(10), 'k');
    for (char &byte : entry.payload)
      byte = char(pick(4));
    return entry;
  }

  /// Changes bytes, plants a size, or cuts, drops or repeats a stretch.
  std::string damage(const std::string &original) {
    std::string bytes = original;
    size_t at = pick(bytes.size());
    // Sizes lie near the ends.
    if (pick(2))
      at = pick(2) ? at % 250 : bytes.size() - 1 - at % 250;
    uint64_t size = (uint64_t(1) << pick(64)) - pick(2);
    switch (pick(5)) {
    case 0:
      bytes[at] = char(generator());
      break;
    case 1:
      std::memcpy(&bytes[at], &size, std::min<size_t>(8, bytes.size() - at));
      break;
    case 2:
      bytes.resize(at);
      break;
    case 3:
      bytes.erase(at, pick(100));
      break;
    default:
      bytes.insert(at, bytes.substr(pick(bytes.size()), pick(100)));
    }
    return bytes == original ? damage(original) : bytes;
  }

  /// Fills `entries`, and returns the bytes of their export.
  std::string makeExport(int count) {
    DiskStore store(folder / "source");
    for (int i = 0; i < count; ++i) {
      Entry entry = makeRandomEntry();
      entries[entry.key] = entry;
      EXPECT_TRUE(put(store, entry));
    }
    EXPECT_EQ(*exportEntries(std::move(store), folder / "export"),
              entries.size());
    std::string bytes = *readFile(folder / "export");
    fs::remove_all(folder / "source");
    return bytes;
  }

  std::mt19937_64 generator{3};
  std::map<Key, Entry> entries;
};
} // namespace

TEST_F(Formats, ADamagedEntryIsRefusedAndALieAllocatesLittle) {
  for (int i = 0; i < 500; ++i) {
    Entry entry = makeRandomEntry();
    std::string bytes = *entry.encode();
    ASSERT_EQ(Entry::decode(bytes), entry);
    for (int j = 0; j < 100; ++j) {
      std::string damaged = damage(bytes);
      largestAllocation = 0;
      ASSERT_FALSE(Entry::decode(damaged) ||
                   Entry::isSound(damaged, entry.key));
      Entry::decode(reseal(damaged));
      ASSERT_LT(largestAllocation, size_t(100000)) << i << " " << j;
    }
  }
}

TEST_F(Formats, AnExportFindsEachOfItsEntries) {
  for (int count : {0, 1, 50}) {
    entries.clear();
    makeExport(count);
    Result<ExportFile> file = ExportFile::open(folder / "export");
    ASSERT_TRUE(file);
    EXPECT_EQ(file->listLabels().size(), entries.size());
    for (const auto &[key, entry] : entries)
      EXPECT_EQ(file->find(key), entry);
    EXPECT_FALSE(file->find(makeRandomEntry().key));
  }
}

TEST_F(Formats, ADamagedExportIsNoticedAndGivesOnlyTrueEntries) {
  std::string bytes = makeExport(4);
  fs::create_directory(folder / "root");
  std::set<std::string> outside = listAll();
  DiskStore root(folder / "root");
  for (int i = 0; i < 600; ++i) {
    Result<FileDescriptor> memory = createMemoryFile(damage(bytes));
    largestAllocation = 0;
    Result<ExportFile> file = ExportFile::open(memory->getPath());
    if (!file)
      continue;
    for (const auto &[key, entry] : entries)
      ASSERT_EQ(file->find(key).value_or(entry), entry) << i;
    Imported imported = *importEntries(*file, root, {}, "");
    ASSERT_LT(largestAllocation, size_t(100000)) << i;
    ASSERT_GT(imported.damaged, 0U) << i;

    std::vector<DiskStore::File> files = *root.list();
    ASSERT_EQ(files.size(), imported.added) << i;
    for (const DiskStore::File &added : files) {
      ASSERT_EQ(root.find(added.key), entries[added.key]) << i;
      ASSERT_TRUE(root.remove(added.key));
    }
  }
  fs::remove_all(folder / "root");
  fs::create_directory(folder / "root");
  EXPECT_EQ(listAll(), outside);
}

TEST_F(Formats, AnImportMergesAndTakesNoPathFromTheFile) {
  Entry hostile = makeEntry(2);
  hostile.kernel = hostile.kind = hostile.target = "../../../escaped";
  for (const Entry &entry : {makeEntry(1, 10), hostile})
    ASSERT_TRUE(put(DiskStore(folder / "source"), entry));
  ASSERT_TRUE(exportEntries(DiskStore(folder / "source"), folder / "export"));
  DiskStore root(folder / "a/b/root");
  for (const Entry &entry : {makeEntry(1, 20), makeEntry(3)})
    ASSERT_TRUE(put(root, entry));

  std::set<std::string> expected = listAll();
  expected.insert({"a/b/root/.tilec.lock", "a/b/root/02",
                   "a/b/root/" + DiskStore::getRelativePath({2})});
  Imported imported =
      *importEntries(*ExportFile::open(folder / "export"), root, {}, "");
  EXPECT_EQ(std::pair(imported.added, imported.alreadyThere),
            std::pair(1UL, 1UL));
  EXPECT_EQ(root.find({1}), makeEntry(1, 20));
  EXPECT_EQ(listAll(), expected);
}
