#ifndef TILEC_SIMULATOR_CORE_GLOBALATOMICS_H
#define TILEC_SIMULATOR_CORE_GLOBALATOMICS_H

#include "Core/Builder.h"

namespace tilec::sim {

enum class AtomicOp : uint8_t {
  Load,
  Exchange,
  CompareExchange,
  Add,
  Min,
  Max,
  And,
  Or,
  Xor,
};

/// Appends an atomic access to global memory, and returns the register with the
/// old value. Atomics do not race with each other; a plain load races with one
/// that writes. They order nothing, since a block's threads have barriers for
/// that and blocks run one at a time.
Reg emitGlobalAtomic(Builder &builder, AtomicOp op, Mode mode, Reg address,
                     Reg value = reg::zero, Reg expected = reg::zero);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_GLOBALATOMICS_H
