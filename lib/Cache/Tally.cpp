#include "Tally.h"
#include "LockFile.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/Checksum.h"
#include "tilec/Support/ForkGuard.h"

using namespace tilec;
using namespace std::chrono;

namespace {
struct Counts {
  /// What the last scan found, and all that has been written since it began.
  Usage held;
  /// Only grows.
  Usage written;
  Usage writtenAtLastScan;
};
} // namespace

/// Applies `change` to the stored counts. Returns false if there were none, so
/// that it got zeros, or if the result could not be stored.
static bool update(const std::string &path,
                   const std::function<void(Counts &)> &change) {
  static std::mutex mutex;
  ForkSafeLock lock(mutex);
  LockFile file(path);
  // A holder that was stopped must not stop the others, who at worst miscount.
  file.lock(Tally::lockedByte, steady_clock::now() + 100ms);

  std::string stored =
      file.getFile().readAt(0, sizeof(Counts) + checksumBytes).value_or("");
  ByteReader in(stripChecksum(stored).value_or(""));
  auto counts = in.read<Counts>();
  change(counts);
  ByteWriter out;
  out.write(counts);
  appendChecksum(out.bytes);
  return file.getFile().writeAt(0, out.bytes) && in.isComplete();
}

bool Tally::add(uint64_t bytes, Usage cap) const {
  bool isDue = false;
  bool isKnown = update(path, [&](Counts &counts) {
    auto &[held, written, writtenAtLastScan] = counts;
    held = held + Usage{bytes, 1};
    written = written + Usage{bytes, 1};
    // A scan that is under way, or that could not get below the cap, is
    // repeated only after the store has grown by a hundredth.
    isDue =
        !held.fitsIn(cap) && !(written - writtenAtLastScan)
                                  .fitsIn({held.bytes / 100, held.files / 100});
  });
  return isDue || !isKnown;
}

void Tally::beginScan() {
  update(path, [&](Counts &counts) {
    writtenAtStart = counts.writtenAtLastScan = counts.written;
  });
}

void Tally::endScan(Usage found) const {
  update(path, [&](Counts &counts) {
    bool wasLost = !writtenAtStart.fitsIn(counts.written);
    counts.held = found + counts.written - (wasLost ? Usage{} : writtenAtStart);
  });
}
