#ifndef TILEC_SIMULATOR_PTX_WARPGROUPPRODUCT_H
#define TILEC_SIMULATOR_PTX_WARPGROUPPRODUCT_H

#include "Core/Program.h"

namespace tilec::sim::ptx {

/// Whether mma and wgmma take these types.
bool canMultiply(Type a, Type b, Type result);

/// The `details` of a wgmma.mma_async: D = A B + D, where A is 64 x k, B is
/// k x n, and k elements take 32 bytes.
struct WarpgroupProduct {
  static constexpr unsigned depthBytes = 32;
  static constexpr unsigned maxColumns = 256;

  struct Factor {
    Type type;
    bool isNegated = false;
    /// Whether m or n, and not k, is the contiguous axis in shared memory.
    bool isTransposed = false;

    unsigned elementBytes() const { return type == tf32 ? 4 : type.bytes(); }
  };

  unsigned depth() const { return depthBytes / a.elementBytes(); }

  unsigned columns = 0;
  Type result;
  Factor a;
  Factor b;
  bool saturates = false;
};

/// Computes the warp's 16 rows. inputs[0] says whether D is added, inputs[1] is
/// the descriptor of B, and the rest are the descriptor or the four registers
/// of A. The outputs are the accumulators. The sum is formed in double
/// precision and rounded once.
void executeWarpgroupProduct(Warp &warp, const Instruction &inst);

} // namespace tilec::sim::ptx

#endif // TILEC_SIMULATOR_PTX_WARPGROUPPRODUCT_H
