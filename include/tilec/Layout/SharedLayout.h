#ifndef TILEC_LAYOUT_SHAREDLAYOUT_H
#define TILEC_LAYOUT_SHAREDLAYOUT_H

#include "tilec/Layout/RegisterLayout.h"

/// A tile in shared memory is laid out by a LinearMap from its index to an
/// offset in elements. A zero column stands for a tile that passes through in
/// rounds, one for each value of those bits.
namespace tilec {

/// The widest access of one thread, to shared or global memory.
constexpr unsigned maxVectorBytes = 16;

/// One side of an exchange through shared memory.
struct SharedUser {
  RegisterLayout layout;
  /// Whether it may move matrices of 8 rows of 16 bytes, as `ldmatrix` does.
  bool canMoveMatrices = false;
};

/// How one instruction moves part of a tile between registers and memory.
struct SharedAccess {
  enum class Kind : uint8_t { Vector, Matrices, TransposedMatrices };
  Kind kind;
  /// The elements that a thread gets from it, in order.
  LinearMap elements;
  /// The elements that follow each address in memory.
  LinearMap row;
  /// The element whose address each lane supplies.
  LinearMap addresses;
};

/// The widest access that `offsets` allows.
SharedAccess planSharedAccess(const SharedUser &user, const LinearMap &offsets,
                              unsigned elementBytes);

/// How many times longer an access takes than it would with no two of its
/// words in one of the 32 banks: 1 if it is free of conflicts.
unsigned getBankConflicts(const SharedAccess &access, const LinearMap &offsets,
                          unsigned elementBytes);

/// The layout that costs `writer` and `reader` the fewest passes over the
/// banks. `writer` covers the tile; `reader` may cover a part of it, which it
/// repeats. `rounds` are the bits that get no offset.
LinearMap chooseSharedLayout(const SharedUser &writer, const SharedUser &reader,
                             unsigned elementBytes, Index rounds = 0);

/// The `count` bits along which it is cheapest to cut an exchange into rounds.
Index chooseRounds(const RegisterLayout &from, const RegisterLayout &to,
                   unsigned count);

} // namespace tilec

#endif // TILEC_LAYOUT_SHAREDLAYOUT_H
