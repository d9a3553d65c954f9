#ifndef TILEC_SIMULATOR_CORE_TENSORMEMORY_H
#define TILEC_SIMULATOR_CORE_TENSORMEMORY_H

#include "Core/RaceDetector.h"
#include "Core/Warp.h"

namespace tilec::sim {

/// Blackwell's tensor memory, for each block of a cluster. An address has a
/// lane in its upper half and a column in its lower one.
///
/// A function that returns false, or nothing, has made the warp fault.
class TensorMemory {
public:
  static constexpr unsigned laneCount = 128;
  static constexpr unsigned columnCount = 512;
  /// A warp reaches one quarter of the lanes, and no access has fewer than half
  /// of those.
  static constexpr unsigned quarter = 32;
  static constexpr unsigned band = 16;

  struct Cell {
    uint32_t bits;
    uint32_t poison;
  };

  /// Some columns of one band of lanes.
  struct Area {
    unsigned rank;
    unsigned lane;
    unsigned column;
    unsigned columns;
  };

  enum class Use : uint8_t {
    Read,
    /// As the left operand, which is in no order with earlier products.
    ReadOperand,
    Write,
  };

  explicit TensorMemory(Block &block);

  void restart();

  std::optional<uint32_t> allocate(Warp &warp, uint32_t columns);
  bool release(Warp &warp, uint32_t address, uint32_t columns);
  void relinquish(const Warp &warp) { units[warp.rank].mayAllocate = false; }

  /// To be called before `lane` starts a product or a copy, and before it
  /// commits.
  bool noteIssue(Warp &warp, unsigned lane, bool commits);

  /// Checks and records an access, which `at` then carries out.
  bool access(Warp &warp, unsigned lane, Agent agent, const Area &area,
              Use use);
  Cell &at(unsigned rank, unsigned lane, unsigned column) {
    return units[rank].cells[(lane * columnCount) + column];
  }

  /// Faults if columns are still allocated.
  void checkExit();

private:
  struct Allocation {
    unsigned columns;
    Event event;
  };

  struct Unit {
    std::vector<Cell> cells;
    /// By band and column.
    std::vector<RaceDetector::History> history;
    /// By first column.
    std::map<unsigned, Allocation> allocations;
    bool mayAllocate = true;
  };

  bool report(Warp &warp, const Event &event, const Area &area, bool writes,
              const RaceDetector::Conflict &earlier);

  Block &block;
  RaceDetector races;
  /// By rank.
  std::vector<Unit> units;
  /// By warp, the lane whose products no commit covers yet.
  llvm::DenseMap<unsigned, unsigned> issuers;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_TENSORMEMORY_H
