#ifndef TILEC_CONVERSION_TILETOCPU_TILETOCPU_H
#define TILEC_CONVERSION_TILETOCPU_TILETOCPU_H

#include "tilec/Dialect/Tile/Ops.h"

namespace llvm {
class Module;
} // namespace llvm

namespace tilec::tilecpu {

/// Translates a kernel that has been through every pass of the tilecpu dialect.
/// Defines this function in `module`, and returns the bytes of arena it needs:
///
///     void entry(const uint64_t *arguments, void *arena, const int32_t *grid,
///                int64_t first, int64_t last, Host *host);
///
/// It runs the blocks numbered from `first` up to `last`, where the first axis
/// of the three in `grid` varies fastest. Each flattened argument is in the low
/// bytes of its own slot. `arena` is aligned to 64 bytes, belongs to the
/// calling thread, and may hold anything.
///
/// `host` may be null, unless the kernel prints, fails or has probes. It starts
/// with pointers to three functions, each of the type
///
///     void (Host *host, const char *format, const uint64_t *arguments);
///
/// The first takes an unfinished `tile.print`, and the second a finished one.
/// The third takes the message of a `tile.fail`, after which `entry` returns.
///
/// A fourth takes each element of a `tile.probe`, with a word for each value,
/// and makes `entry` return unless it returns 0:
///
///     int32_t (Host *host, int32_t site, const int64_t *words);
///
/// Every kernel also *pauses*, by calling that with no words. The site is -1
/// after about a million operations on elements. It is -2 in each turn of a
/// `scf.while` that may be waiting for another block. A kernel that has such a
/// loop also defines the symbol `<entry>_waits`.
uint64_t translateToCPU(tile::KernelOp kernel, llvm::StringRef entry,
                        llvm::Module &module);

} // namespace tilec::tilecpu

#endif // TILEC_CONVERSION_TILETOCPU_TILETOCPU_H
