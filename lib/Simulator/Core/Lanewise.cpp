#include "Core/Lanewise.h"

namespace tilec::sim {

void executeWithPoison(Warp &warp, const Instruction &inst,
                       LaneFunction function, Spread spread) {
  uint64_t mask = lowMask(inst.mode.result.bits);
  for (unsigned lane : Lanes{warp.active}) {
    std::array<Word, 4> words;
    uint64_t poison = 0;
    for (unsigned i = 0; i < words.size(); ++i) {
      words[i] = warp.regs.get(inst.inputs[i], lane);
      poison |= words[i].poison;
    }

    // Bit i of `choice` sets or clears the poisoned bits of input i.
    auto evaluate = [&](unsigned choice) {
      auto pick = [&](unsigned i) {
        return choice >> i & 1 ? words[i].bits | words[i].poison
                               : words[i].bits & ~words[i].poison;
      };
      return function({pick(0), pick(1), pick(2), pick(3)}, inst.mode) & mask;
    };
    Word result{evaluate(0)};
    if (poison && spread == Spread::All)
      result.poison = mask;
    else if (spread == Spread::Upward)
      result.poison = (poison | -poison) & mask;
    else if (poison)
      for (unsigned choice = 1; choice < 16; ++choice)
        result.poison |= evaluate(choice) ^ result.bits;
    warp.regs.set(inst.outputs[0], lane, result);
  }
}

} // namespace tilec::sim
