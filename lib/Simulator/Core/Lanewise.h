// Turns a function of one lane's inputs into the handler of an instruction.

#ifndef TILEC_SIMULATOR_CORE_LANEWISE_H
#define TILEC_SIMULATOR_CORE_LANEWISE_H

#include "Core/Warp.h"

namespace tilec::sim {

/// A lanewise instruction always has four inputs and one output.
struct Inputs {
  uint64_t a, b, c, d;
};
using LaneFunction = uint64_t (*)(Inputs, Mode);

/// Which bits of the result a poisoned input spoils.
enum class Spread : uint8_t {
  All,
  /// Those that change with it. For functions that move or mask bits, so that
  /// half a register can be used while the other half is poisoned.
  Dependent,
  /// Its lowest and all above, where a carry could reach.
  Upward,
};

void executeWithPoison(Warp &warp, const Instruction &inst,
                       LaneFunction function, Spread spread);

/// The result is cut to the width of `mode.result`.
template <LaneFunction Function, Spread Poison = Spread::All>
void lanewise(Warp &warp, const Instruction &inst) {
  RegisterFile &regs = warp.regs;
  LaneMask poisoned = 0;
  for (unsigned i = 0; i < 4; ++i)
    poisoned |= regs.poisonedLanes(inst.inputs[i]);
  if (poisoned & warp.active) {
    executeWithPoison(warp, inst, Function, Poison);
    return;
  }

  const uint64_t *a = regs.data(inst.inputs[0]);
  const uint64_t *b = regs.data(inst.inputs[1]);
  const uint64_t *c = regs.data(inst.inputs[2]);
  const uint64_t *d = regs.data(inst.inputs[3]);
  uint64_t *result = regs.data(inst.outputs[0]);
  const Mode mode = inst.mode;
  const uint64_t mask = lowMask(mode.result.bits);
  for (unsigned lane : Lanes{warp.active})
    result[lane] = Function({a[lane], b[lane], c[lane], d[lane]}, mode) & mask;
  regs.markDefined(inst.outputs[0], warp.active);
}

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_LANEWISE_H
