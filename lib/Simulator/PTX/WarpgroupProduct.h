#ifndef TILEC_SIMULATOR_PTX_WARPGROUPPRODUCT_H
#define TILEC_SIMULATOR_PTX_WARPGROUPPRODUCT_H

#include "PTX/SharedMatrix.h"

namespace tilec::sim::ptx {

/// Whether mma and wgmma take these types.
bool canMultiply(Type a, Type b, Type result);

/// The `details` of a wgmma.mma_async: D = A B + D, where A is 64 x k, B is
/// k x n, and k elements take 32 bytes.
struct WarpgroupProduct {
  unsigned depth() const { return a.depth(); }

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
