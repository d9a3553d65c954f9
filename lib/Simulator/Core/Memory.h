#ifndef TILEC_SIMULATOR_CORE_MEMORY_H
#define TILEC_SIMULATOR_CORE_MEMORY_H

#include "Core/Launch.h"
#include "Core/RaceDetector.h"
#include "Core/Warp.h"

namespace tilec::sim {

/// The most bytes that one lane moves in one access.
inline constexpr unsigned maxAccessBytes = 16;

/// Where one lane reads or writes.
struct Location {
  Space space;
  uint64_t address;
  unsigned size;
  unsigned alignment;

  /// Turns a generic address into one of the space that it points to.
  static Location resolve(Space space, uint64_t address, unsigned size,
                          unsigned alignment);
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
  Memory(const Program &program, const Launch &launch,
         const GlobalMemory &global);

  /// Forgets the previous block, and poisons shared and local memory.
  void restart();

  bool load(Warp &warp, unsigned lane, const Location &at, Packet &packet);
  bool store(Warp &warp, unsigned lane, const Location &at,
             const Packet &packet);

  /// A store to shared memory whose bytes no one may touch until `finishCopy`.
  bool startCopy(Warp &warp, unsigned lane, const Location &at,
                 const Packet &packet);
  void finishCopy(unsigned thread, const CopyQueue::Copy &copy);

  /// Lets the next barrier order the warp's accesses to shared memory so far.
  /// Global accesses need no fence, since a block has one first-level cache.
  void fence(const Warp &warp) { sharedRaces.fence(warp.index); }
  void synchronizeWarp(const Warp &warp);
  void barrier();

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

  bool isInBounds(const Location &at, bool writes) const;
  bool isConstant(const Location &at) const;
  bool checkPlace(Warp &warp, unsigned lane, const Location &at, bool writes);
  bool checkNoCopy(Warp &warp, unsigned lane, const Location &at, bool writes,
                   uint32_t bytes = ~0U);
  bool checkRace(Warp &warp, unsigned lane, const Location &at, bool writes,
                 uint32_t changed = 0);
  bool checkCoherence(Warp &warp, unsigned lane, const Location &at,
                      bool writes);
  RaceDetector::Bytes globalHistory(uint64_t address, unsigned size);
  std::string describe(const Location &at, bool writes) const;

  const Program &program;
  const Launch &launch;
  const GlobalMemory &global;
  Scratch shared;
  Scratch local;

  RaceDetector sharedRaces;
  std::vector<RaceDetector::History> sharedHistory;
  /// For each shared byte, the copies that are on their way to it.
  std::vector<uint32_t> copiesInFlight;

  /// Global memory has histories only for the lines touched since the last
  /// barrier. A line's storage is reused uncleared: what it holds by then
  /// precedes everything.
  static constexpr unsigned lineBytes = 64;
  using Line = std::array<RaceDetector::History, lineBytes>;
  RaceDetector globalRaces;
  llvm::DenseMap<uint64_t, Line *> globalLines;
  std::deque<Line> linePool;

  /// For each line, a bit for each byte that any block has used in that way.
  struct LineUses {
    uint64_t stored = 0;
    uint64_t loadedNonCoherently = 0;
  };
  llvm::DenseMap<uint64_t, LineUses> lineUses;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_MEMORY_H
