#ifndef TILEC_SIMULATOR_CORE_RACEDETECTOR_H
#define TILEC_SIMULATOR_CORE_RACEDETECTOR_H

#include "Core/Ordering.h"

#include "llvm/ADT/ArrayRef.h"

namespace tilec::sim {

/// Finds two accesses to one byte, of which one writes and which the Ordering
/// leaves unordered. It keeps every access that a later one could race with, so
/// what it finds does not depend on the order in which warps happen to run.
class RaceDetector {
public:
  /// What is remembered about one byte: two sets of events, which it shares
  /// with the bytes that were accessed along with it.
  struct History {
    uint32_t reads = 0;
    uint32_t writes = 0;
  };
  using Bytes = llvm::MutableArrayRef<History>;

  /// The earlier access, of one lane.
  struct Conflict {
    Event event;
    bool writes;
  };

  /// The lanes of an earlier event that nothing orders before a later one.
  using Test = LaneMask (*)(const Ordering &, const Event &earlier,
                            const Event &later);
  static LaneMask findUnordered(const Ordering &ordering, const Event &earlier,
                                const Event &later) {
    return ordering.findUnordered(earlier, ordering.firstThread(later));
  }

  explicit RaceDetector(const Ordering &ordering) : ordering(ordering) {}

  /// Every History must start afresh after this.
  void forget();

  /// Each checks and records `event`, which is of one lane.
  std::optional<Conflict> read(Bytes bytes, const Event &event,
                               Test test = findUnordered);
  /// Bit i of `changed` says whether byte i gets a new value. Two writes of one
  /// value do not race, unless the earlier is asynchronous work of another
  /// kind.
  std::optional<Conflict> write(Bytes bytes, const Event &event,
                                uint32_t changed, Test test = findUnordered);

  /// A store that no proxy fence orders before what `thread` does next. A
  /// cp.async needs none in practice: Triton's code for sm_90 has none.
  std::optional<Event> findUnproxied(Bytes bytes, unsigned thread) const;

private:
  using Field = uint32_t History::*;
  struct Set {
    llvm::SmallVector<Event, 1> events;
    /// How many bytes have this set.
    uint32_t users = 0;
  };

  template <typename Check>
  std::optional<Event> find(Bytes bytes, Field field, Check check) const;
  uint32_t unshare(uint32_t set, uint32_t users);
  void add(Set &set, const Event &event) const;
  void record(Bytes bytes, Field field, const Event &event);

  const Ordering &ordering;
  /// Set 0 is always empty. Those from `used` on, and those in `unused`, are
  /// kept for their storage.
  std::vector<Set> sets{1};
  uint32_t used = 1;
  std::vector<uint32_t> unused;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_RACEDETECTOR_H
