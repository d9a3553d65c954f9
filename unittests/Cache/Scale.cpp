// Times the disk tier in a full root, for benchmarks/run.py:
//
//     cache-scale FOLDER ENTRIES...
//
// Prints, for each number of entries, the mean seconds of a look-up and of an
// insert as JSON. The roots take turns, so that they meet the same noise.

#include "tilec/Cache/Cache.h"
#include "tilec/Support/File.h"

#include <cstdio>
#include <deque>
#include <random>

#include <unistd.h>

using namespace tilec;
using namespace std::chrono;

/// With the default factor, a root of 100,000 is trimmed once in so many.
static constexpr int operations = 20000;
/// A round inserts fewer than a trim leaves of 1,000.
static constexpr int rounds = 40;

static std::mt19937_64 generator(1);

namespace {
struct Root {
  Root(const std::string &folder, const std::string &entries)
      : cache({{"directory", folder + "/" + entries},
               {"max_files", entries},
               {"memory_size", "0"}}),
        entries(std::stoul(entries)) {
    while (keys.size() < this->entries)
      insert();
  }

  /// Takes the path of a compile: the misses, the lock, the write, any trim.
  void insert() {
    Entry wanted{.kind = "cubin", .kernel = "kernel", .target = "sm_80"};
    for (uint8_t &byte : wanted.key)
      byte = generator();
    keys.push_back(wanted.key);
    (void)cache.findOrMake(wanted, [] {
      // Shrinks fourfold, as a cubin does.
      std::string payload(12 << 10, '\0');
      for (size_t i = 0; i < payload.size() / 4; ++i)
        payload[i] = char(generator());
      return payload;
    });
  }

  /// Of any of the newest half, which no trim can have reached.
  void lookUp() {
    const Key &key = keys[keys.size() - 1 - generator() % (entries / 2)];
    misses += cache.find(key).status != CacheStatus::Disk;
  }

  double time(void (Root::*operation)()) {
    steady_clock::time_point start = steady_clock::now();
    for (int i = 0; i < operations / rounds; ++i)
      (this->*operation)();
    return duration<double>(steady_clock::now() - start).count() / operations;
  }

  Cache cache;
  size_t entries;
  std::vector<Key> keys;
  unsigned misses = 0;
  double lookUpSeconds = 0;
  double insertSeconds = 0;
};
} // namespace

int main(int argc, char **argv) {
  std::deque<Root> roots;
  for (int i = 2; i < argc; ++i)
    roots.emplace_back(argv[1], argv[i]);
  for (int round = 0; round < rounds; ++round)
    for (Root &root : roots)
      root.lookUpSeconds += root.time(&Root::lookUp);
  for (int round = 0; round < rounds; ++round)
    for (Root &root : roots) {
      // What is evicted has reached the disk, as it has between real compiles.
      // A file that has not, as in the small root, has no blocks to free.
      syncfs(openWithoutWaiting(argv[1]).get());
      root.insertSeconds += root.time(&Root::insert);
    }

  for (const Root &root : roots) {
    if (root.misses != 0)
      return std::fprintf(stderr, "%u look-ups missed\n", root.misses), 1;
    std::printf("{\"look-up\": %g, \"insert\": %g}\n", root.lookUpSeconds,
                root.insertSeconds);
  }
}
