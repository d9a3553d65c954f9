#ifndef TILEC_SIMULATOR_CORE_REGISTERLOCKS_H
#define TILEC_SIMULATOR_CORE_REGISTERLOCKS_H

#include "Core/Ordering.h"

#include "llvm/ADT/ArrayRef.h"

namespace tilec::sim {

inline constexpr unsigned warpgroupWarps = 4;

/// The rules that wgmma sets for the registers of one warp. A product owns its
/// accumulators and its registers of A until the warp has waited for it, and it
/// sees what other instructions wrote to them only after a wgmma.fence.
///
/// A function that returns false has made the warp fault.
class RegisterLocks {
public:
  /// False until the first fence, before which there is nothing to check.
  bool isInUse() const { return !states.empty(); }
  void fence(const Warp &warp);

  /// To be called before any instruction is executed.
  bool checkAccess(Warp &warp, const Instruction &inst);

  /// Products of one `shape`, which is not 0, may follow each other on the same
  /// accumulators.
  bool lock(Warp &warp, llvm::ArrayRef<Reg> a, llvm::ArrayRef<Reg> accumulators,
            unsigned shape);

  /// A digest of what must be the same in all warps of a warpgroup.
  uint64_t getTrace() const { return trace; }
  void addToTrace(uint64_t word);

private:
  struct State {
    /// The latest product that has used the register, if it has any lanes.
    Event product{};
    /// That product's shape if this was an accumulator; otherwise 0.
    unsigned shape = 0;
    /// How many fences came before the latest write, and where that was.
    uint32_t fencesBeforeWrite = 0;
    uint32_t writer = 0;
  };

  bool checkFree(Warp &warp, State &state);

  std::vector<State> states;
  uint32_t fences = 0;
  uint64_t trace = 0;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_REGISTERLOCKS_H
