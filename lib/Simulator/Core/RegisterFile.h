#ifndef TILEC_SIMULATOR_CORE_REGISTERFILE_H
#define TILEC_SIMULATOR_CORE_REGISTERFILE_H

#include "Core/Program.h"

namespace tilec::sim {

/// One bit for each lane of a warp.
using LaneMask = uint64_t;
inline constexpr unsigned maxLanes = 64;

inline LaneMask laneBit(unsigned lane) { return LaneMask{1} << lane; }

/// The lanes of a mask, for a range-based `for`.
struct Lanes {
  LaneMask mask;

  Lanes begin() const { return *this; }
  static Lanes end() { return {0}; }
  unsigned operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const Lanes &) const = default;
};

/// One lane's share of a register.
struct Word {
  uint64_t bits = 0;
  /// The bits that stem from memory or registers that nothing had written.
  uint64_t poison = 0;
};

/// The registers of one warp. Poison is exact to the bit, yet costs one test of
/// a mask for each operand as long as there is none.
class RegisterFile {
public:
  RegisterFile(Reg count, unsigned lanes)
      : lanes(lanes), words(size_t{count} * lanes),
        shadow(std::make_unique_for_overwrite<uint64_t[]>(words.size())),
        states(count) {}

  uint64_t *data(Reg reg) { return &words[index(reg, 0)]; }
  LaneMask poisonedLanes(Reg reg) const { return states[reg].poisoned; }

  /// To be called after writing through `data`.
  void markDefined(Reg reg, LaneMask mask) { states[reg].poisoned &= ~mask; }
  void poisonAll() { states.assign(states.size(), State{}); }

  Word get(Reg reg, unsigned lane) const {
    Word word{words[index(reg, lane)]};
    const State &state = states[reg];
    if (state.poisoned & laneBit(lane))
      word.poison =
          state.hasShadow & laneBit(lane) ? shadow[index(reg, lane)] : ~0ULL;
    return word;
  }

  void set(Reg reg, unsigned lane, Word word) {
    words[index(reg, lane)] = word.bits;
    if (!word.poison) {
      markDefined(reg, laneBit(lane));
      return;
    }
    states[reg].poisoned |= laneBit(lane);
    states[reg].hasShadow |= laneBit(lane);
    shadow[index(reg, lane)] = word.poison;
  }

private:
  struct State {
    LaneMask poisoned = ~LaneMask{0};
    /// A poisoned lane without a shadow is poisoned in every bit.
    LaneMask hasShadow = 0;
  };

  size_t index(Reg reg, unsigned lane) const {
    return (size_t{reg} * lanes) + lane;
  }

  unsigned lanes;
  std::vector<uint64_t> words;
  std::unique_ptr<uint64_t[]> shadow;
  std::vector<State> states;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_REGISTERFILE_H
