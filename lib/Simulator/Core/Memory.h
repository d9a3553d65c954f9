#ifndef TILEC_SIMULATOR_CORE_MEMORY_H
#define TILEC_SIMULATOR_CORE_MEMORY_H

#include "Core/Launch.h"
#include "Core/RaceDetector.h"
#include "Core/Warp.h"

#include <deque>

namespace tilec::sim {

/// The most bytes that one lane moves in one access.
inline constexpr unsigned maxAccessBytes = 16;

inline constexpr unsigned mbarrierBytes = 8;

/// Where one lane reads or writes.
struct Location {
  Space space;
  uint64_t address;
  unsigned size;
  unsigned alignment;
  /// Whether it may be in the shared memory of another block.
  bool isInCluster = false;

  /// Turns a generic address into one of the space that it points to.
  static Location resolve(Space space, uint64_t address, unsigned size,
                          unsigned alignment);

  // These are for shared memory.
  unsigned getRank() const { return address >> rankShift; }
  uint32_t getOffset() const { return address & lowMask(rankShift); }
  /// The same place in another block.
  Location in(unsigned rank) const {
    return {Space::Shared, rank << rankShift | getOffset(), size, alignment,
            true};
  }
};

/// The bytes of one access, with the poison of each.
struct Packet {
  std::array<uint8_t, maxAccessBytes> data{};
  std::array<uint8_t, maxAccessBytes> poison{};

  Word get(unsigned offset, unsigned size) const;
  void set(unsigned offset, unsigned size, Word word);
};

/// All memory as one block sees it. Each access is checked for bounds,
/// alignment and races; one that fails makes the warp fault, and returns false.
class Memory {
public:
  /// For each line, a bit for each byte that any block has used in that way.
  struct LineUses {
    uint64_t stored = 0;
    uint64_t loadedNonCoherently = 0;
  };
  using UsesByLine = llvm::DenseMap<uint64_t, LineUses>;

  Memory(const Program &program, const Launch &launch,
         const GlobalMemory &global, const Ordering &ordering,
         UsesByLine &lineUses);

  /// Forgets the previous block, and poisons shared and local memory.
  void restart();

  /// An access by an agent other than the thread takes effect at once too,
  /// which no one can observe without a fault.
  bool load(Warp &warp, unsigned lane, const Location &at, Packet &packet,
            Agent agent = Agent::Thread);
  bool store(Warp &warp, unsigned lane, const Location &at,
             const Packet &packet, Agent agent = Agent::Thread);

  /// A store with no checks, for an atomic that has just loaded from there.
  void overwriteShared(const Location &at, const Packet &packet) {
    shared.write(getIndex(at), at.size, packet);
  }

  /// From `reserve` to `unreserve`, the 8 bytes of an mbarrier are closed to
  /// loads and stores. These two race as stores do, and `useReserved` as a
  /// load.
  bool reserve(Warp &warp, unsigned lane, const Location &at);
  bool unreserve(Warp &warp, unsigned lane, const Location &at);
  bool useReserved(Warp &warp, unsigned lane, const Location &at);

  /// To be called when a barrier has ordered all threads.
  void forgetGlobalAccesses();

  const GlobalMemory &getGlobal() const { return global; }

  /// A TMA store that may still be reading shared memory.
  std::optional<Event> findUnreadStore() const;

private:
  /// Memory that starts out poisoned.
  struct Scratch {
    explicit Scratch(size_t size) : data(size), poison(size) {}
    void restart();
    void read(uint64_t offset, unsigned size, Packet &packet) const;
    /// Returns a bit for each byte that changes.
    uint32_t write(uint64_t offset, unsigned size, const Packet &packet);

    std::vector<uint8_t> data;
    std::vector<uint8_t> poison;
  };

  /// Where `at` is among the shared bytes of all blocks.
  size_t getIndex(const Location &at) const {
    return (at.getRank() * sharedStride) + at.getOffset();
  }
  bool isInBounds(const Location &at, bool writes) const;
  bool isConstant(const Location &at) const;
  bool checkPlace(Warp &warp, unsigned lane, const Location &at, bool writes);
  bool checkUnreserved(Warp &warp, unsigned lane, const Location &at,
                       bool writes);
  bool checkRace(Warp &warp, const Event &event, const Location &at,
                 bool writes, uint32_t changed = 0);
  bool checkProxy(Warp &warp, const Event &event, const Location &at);
  bool reportPair(Warp &warp, const llvm::Twine &message, const Event &event,
                  const Event &earlier);
  bool checkCoherence(Warp &warp, unsigned lane, const Location &at,
                      bool writes);
  RaceDetector::Bytes globalHistory(uint64_t address, unsigned size);
  std::string describe(const Location &at, bool writes) const;

  const Program &program;
  const Launch &launch;
  const GlobalMemory &global;
  const Ordering &ordering;
  /// Of one block.
  uint64_t sharedBytes;
  uint64_t sharedStride;
  Scratch shared;
  Scratch local;

  RaceDetector sharedRaces;
  std::vector<RaceDetector::History> sharedHistory;
  /// For each 8 bytes of shared memory, whether they are an mbarrier.
  std::vector<bool> reserved;
  /// For each thread that has started a TMA store, the latest.
  llvm::DenseMap<unsigned, Event> latestStores;

  /// Global memory has histories only for the lines touched since the last
  /// barrier that no TMA store was in flight across.
  static constexpr unsigned lineBytes = 64;
  using Line = std::array<RaceDetector::History, lineBytes>;
  RaceDetector globalRaces;
  llvm::DenseMap<uint64_t, Line *> globalLines;
  std::deque<Line> linePool;

  UsesByLine &lineUses;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_MEMORY_H
