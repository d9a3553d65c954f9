#ifndef TILEC_SIMULATOR_PTX_SHAREDMATRIX_H
#define TILEC_SIMULATOR_PTX_SHAREDMATRIX_H

// The operands that wgmma and tcgen05 take from shared memory, after the PTX
// ISA's tables of the canonical layouts.

#include "Core/Matrix.h"
#include "Core/Ordering.h"

#include <bitset>

namespace tilec::sim::ptx {

/// One side of a product.
struct Factor {
  /// What one instruction takes of a row of A, or a column of B.
  static constexpr unsigned depthBytes = 32;

  Type type;
  bool isNegated = false;
  /// Whether m or n, and not k, is the contiguous axis in shared memory.
  bool isTransposed = false;

  unsigned elementBits() const { return type == tf32 ? 32 : type.bits; }
  unsigned depth() const { return 8 * depthBytes / elementBits(); }
};

/// Some rows of A, or columns of B: vectors along k.
struct Panel {
  static constexpr unsigned maxLines = 256;
  /// So many columns at a time stay in the host's registers.
  static constexpr unsigned strip = 8;

  /// Takes the elements of 32 bits that follow each other along k or, if the
  /// factor is transposed, across it.
  void setWord(const Factor &factor, unsigned line, unsigned k, Word word);

  std::array<std::array<double, maxLines>, 2UL * Factor::depthBytes> values;
  std::bitset<maxLines> poisoned;
};

/// One row of `a` times the strip of `b` that starts at `first`.
inline std::array<double, Panel::strip>
multiplyStrip(const Panel &a, unsigned row, const Panel &b, unsigned first,
              unsigned depth) {
  std::array<double, Panel::strip> sums{};
  for (unsigned k = 0; k < depth; ++k)
    for (unsigned j = 0; j < Panel::strip; ++j)
      sums[j] += a.values[k][row] * b.values[k][first + j];
  return sums;
}

/// The bits of an accumulator of `type` after `sum` is added, with one
/// rounding.
inline uint64_t addToSum(uint64_t bits, double sum, Type type, bool saturates) {
  if (type.isFloat())
    return encodeFloat(decodeFloat(bits, type) + sum, type);
  int64_t total = static_cast<int32_t>(bits) + static_cast<int64_t>(sum);
  return static_cast<uint32_t>(
      saturates ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX) : total);
}

/// Where a matrix lies in shared memory. Eight rows of `width` bytes form an
/// atom, and the two offsets lead from one atom to the next.
struct Descriptor {
  /// The two differ only in bits that must be constant. Nothing after a fault.
  static std::optional<Descriptor>
  decode(Warp &warp, unsigned lane, uint64_t bits, bool isForTensorMemory);

  /// With k contiguous: the address of chunk `chunk` of line `line`.
  uint32_t locate(unsigned line, unsigned chunk) const;
  /// With m or n contiguous: the address of that axis's chunk `chunk`, at `k`.
  uint32_t locateTransposed(unsigned k, unsigned chunk) const;

  uint32_t start, leading, stride, width;
};

/// Reads lines of one block's matrix into a panel.
struct MatrixReader {
  /// `count` of them from `first` on, which become those from `to` on.
  bool read(const Descriptor &matrix, const Factor &factor, unsigned first,
            unsigned count, Panel &panel, unsigned to = 0) const;

  Warp &warp;
  unsigned lane;
  Agent agent;
  unsigned rank;
};

} // namespace tilec::sim::ptx

#endif // TILEC_SIMULATOR_PTX_SHAREDMATRIX_H
