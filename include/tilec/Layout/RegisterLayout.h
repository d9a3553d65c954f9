#ifndef TILEC_LAYOUT_REGISTERLAYOUT_H
#define TILEC_LAYOUT_REGISTERLAYOUT_H

#include "tilec/Layout/LinearMap.h"

namespace tilec {

/// The size of a block, in bits of a thread's number.
struct BlockShape {
  unsigned laneBits;
  unsigned warpBits;

  unsigned getNumThreads() const { return 1U << (laneBits + warpBits); }
};

/// Which element of a tile is in each register of each thread:
///
///     index = registers(register) ^ lanes(lane) ^ warps(warp)
///
/// For a 4x4 tile, registers = {1}, lanes = {2, 4} and warps = {8, 0} give
///
///     warps 0 and 2   lane 0  lane 0  lane 1  lane 1
///                     lane 2  lane 2  lane 3  lane 3
///     warps 1 and 3   lane 0  lane 0  lane 1  lane 1
///                     lane 2  lane 2  lane 3  lane 3
///
/// Each column is a bit of its own, or zero where threads hold copies. No
/// register is a copy. A reshape leaves a layout as it is.
struct RegisterLayout {
  LinearMap registers;
  LinearMap lanes;
  LinearMap warps;

  LinearMap getThreads() const { return lanes + warps; }
  Index getSupport() const { return (registers + getThreads()).getSupport(); }
  bool hasCopies() const { return getThreads().contains(0); }

  /// Whether the columns are as described above, and cover `elements`.
  bool isValid(int64_t elements) const;

  /// The layout in which each thread holds `map(i)` for each `i` it holds here.
  RegisterLayout transform(const LinearMap &map) const;

  /// The longest prefix of `vector` that lies within one thread.
  LinearMap getRunInRegisters(const LinearMap &vector) const;

  bool operator==(const RegisterLayout &) const = default;
};

/// Whether each thread holds the same elements in both, in whatever order.
bool isSameAcrossThreads(const RegisterLayout &a, const RegisterLayout &b);

/// Deals out `order`, the bits of an index from the fastest in memory on: up
/// to `vectorBits` to registers, then to lanes, warps and registers again. The
/// vector shrinks before any thread goes without elements of its own.
RegisterLayout getBlockedLayout(const LinearMap &order, unsigned vectorBits,
                                BlockShape block);

/// `layout` with `bits` in registers. Their threads take over other registers
/// if there are any, and hold copies if not.
RegisterLayout moveToRegisters(RegisterLayout layout, Index bits);

} // namespace tilec

#endif // TILEC_LAYOUT_REGISTERLAYOUT_H
