#ifndef TILEC_SIMULATOR_CORE_ATOMICS_H
#define TILEC_SIMULATOR_CORE_ATOMICS_H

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
  /// Adds 1, and wraps to 0 past the value.
  Increment,
};

/// Appends an atomic access, and returns the register with the old value.
/// Where `room` is 0 it does nothing, and gives 0. Atomics do not race with
/// each other.
///
/// In global memory a plain load races with one that writes. They order nothing
/// there, since a block's threads have barriers for that and blocks take
/// turns. In shared memory a plain store races with one, and each passes on to
/// the next on its word what its thread has waited for or fenced.
Reg emitAtomic(Builder &builder, Space space, AtomicOp op, Mode mode,
               Reg address, Reg value = reg::zero, Reg expected = reg::zero,
               std::optional<Reg> room = {});

/// A vector is accessed an element at a time, but must be aligned as a whole.
void checkAtomicVector(Builder &builder, Reg address, unsigned bytes);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_ATOMICS_H
