#ifndef TILEC_DIALECT_TILEGPU_EFFECTS_H
#define TILEC_DIALECT_TILEGPU_EFFECTS_H

#include "mlir/Interfaces/SideEffectInterfaces.h"

/// What an operation declares so that barriers and fences can be placed round
/// it. Arrays are in MLIR's default resource.
namespace tilec::tilegpu {

struct SharedMemory : mlir::SideEffects::Resource::Base<SharedMemory> {
  llvm::StringRef getName() final { return "<SharedMemory>"; }
};

/// Written by what only waits or orders, so that it is never dropped.
struct Synchronization : mlir::SideEffects::Resource::Base<Synchronization> {
  llvm::StringRef getName() final { return "<Synchronization>"; }
};

/// The `stage` of an effect. An asynchronous access starts at one operation and
/// ends at another. Its start must not race with what went before, and what
/// follows its end must not race with it.
enum class Timing : uint8_t { Whole, Start, End, OrderedByMBarrier };

/// There is a barrier between the start and the end of the operation's
/// accesses. One that could have accesses, and has none, has no barrier either.
template <typename Op>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): mlir::Op derives.
struct HasBarrier : mlir::OpTrait::TraitBase<Op, HasBarrier> {};

/// The operation sees what threads wrote to shared memory only after a fence.
template <typename Op>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): mlir::Op derives.
struct UsesAsyncProxy : mlir::OpTrait::TraitBase<Op, UsesAsyncProxy> {};

} // namespace tilec::tilegpu

#endif // TILEC_DIALECT_TILEGPU_EFFECTS_H
