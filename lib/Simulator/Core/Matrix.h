#ifndef TILEC_SIMULATOR_CORE_MATRIX_H
#define TILEC_SIMULATOR_CORE_MATRIX_H

#include "Core/Program.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tilec::sim {

/// How the operands of D = A B + C are spread over a warp. A is m x k, B is
/// k x n, with m and n at most 32 and k at most 128.
struct MatrixLayout {
  struct Position {
    unsigned row;
    unsigned column;
  };
  using Locator = llvm::function_ref<Position(unsigned lane, unsigned element)>;

  struct Fragment {
    Fragment(unsigned elements, unsigned lanes, Locator locate);

    unsigned elementsPerLane;
    /// Indexed by element * lanes + lane.
    std::vector<Position> positions;
  };

  /// The warp holds `copies` of A and of B.
  MatrixLayout(unsigned m, unsigned n, unsigned k, unsigned lanes, Locator a,
               Locator b, Locator c, unsigned copies = 1)
      : m(m), n(n), k(k), a(copies * m * k, lanes, a),
        b(copies * k * n, lanes, b), c(m * n, lanes, c) {}

  unsigned m, n, k;
  Fragment a, b, c;
};

/// The exact value of a float, or of an integer of up to 32 bits.
inline double decodeNumber(uint64_t word, Type type) {
  return type.isFloat()
             ? decodeFloat(word, type)
             : static_cast<double>(static_cast<int64_t>(extend(word, type)));
}

/// What the tensor cores of Ada and Hopper keep of a sum of 8-bit floats: 13
/// bits of its fraction, cut towards zero.
inline double shortenSum(double sum) {
  constexpr unsigned lostBits = std::numeric_limits<double>::digits - 1 - 13;
  return std::bit_cast<double>(std::bit_cast<uint64_t>(sum) &
                               ~lowMask(lostBits));
}

/// Factors for equal blocks along k, each a byte of one lane's register.
struct BlockScales {
  struct Source {
    unsigned lane;
    unsigned byte;
  };
  /// For each row of A and column of B.
  unsigned count = 0;
  bool arePowersOfTwo = true;
  /// For A and for B, indexed by line * count + block.
  std::array<std::vector<Source>, 2> sources;
};

/// The `details` of a matrix instruction.
struct MatrixProduct {
  const MatrixLayout *layout;
  Type a, b, result;
  /// A register of A or B holds as many elements as fit in this, and one of C
  /// as fit in 32 bits.
  unsigned registerBits = 32;
  /// Whether a sum of integers stops at the limits of 32 bits, or wraps.
  bool saturates = false;
  bool hasShortSums = false;
  BlockScales scales;
};

/// The inputs are the registers of A, B and C, and of any scales of A and B.
/// The outputs are those of D. The sum is formed in double precision, and
/// rounded once. Lanes that hold the same element of an operand poison it if
/// they disagree.
void executeMatrixProduct(Warp &warp, const Instruction &inst);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_MATRIX_H
