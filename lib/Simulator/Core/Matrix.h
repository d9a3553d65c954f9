#ifndef TILEC_SIMULATOR_CORE_MATRIX_H
#define TILEC_SIMULATOR_CORE_MATRIX_H

#include "Core/Program.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tilec::sim {

/// How the operands of D = A B + C are spread over a warp. A is m x k, B is
/// k x n, and no side is longer than 32.
struct MatrixLayout {
  struct Position {
    unsigned row;
    unsigned column;
  };
  using Locator = llvm::function_ref<Position(unsigned lane, unsigned element)>;

  struct Fragment {
    Fragment(unsigned rows, unsigned columns, unsigned lanes, Locator locate);

    unsigned elementsPerLane;
    /// Indexed by element * lanes + lane.
    std::vector<Position> positions;
  };

  MatrixLayout(unsigned m, unsigned n, unsigned k, unsigned lanes, Locator a,
               Locator b, Locator c)
      : m(m), n(n), k(k), a(m, k, lanes, a), b(k, n, lanes, b),
        c(m, n, lanes, c) {}

  unsigned m, n, k;
  Fragment a, b, c;
};

/// The inputs are the registers of A, B and C, and the outputs those of D.
/// A and B have the type `mode.source`, C and D `mode.result`. If `immediate`
/// is not 0, a register holds as many elements as fit into 32 bits; otherwise
/// one. The sum is formed in double precision and rounded once.
void executeMatrixProduct(Warp &warp, const Instruction &inst);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_MATRIX_H
