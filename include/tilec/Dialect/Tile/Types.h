#ifndef TILEC_DIALECT_TILE_TYPES_H
#define TILEC_DIALECT_TILE_TYPES_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"

namespace tilec::tile {

constexpr int64_t maxTileElements = int64_t(1) << 24;

/// Whether there is at least one extent, all are powers of two, and their
/// product is at most `maxTileElements`.
bool isTileShape(llvm::ArrayRef<int64_t> shape);

/// The bytes that an element of this type takes in memory.
unsigned getElementBytes(mlir::Type type);

/// What is known of an extent or a stride: its value, or a divisor of it.
struct Quantity {
  int64_t value = 1;
  bool isExact = false;

  static Quantity exactly(int64_t value) { return {value, true}; }
  static Quantity multipleOf(int64_t divisor) { return {divisor, false}; }

  bool is(int64_t expected) const { return isExact && value == expected; }
  bool isMultipleOf(int64_t divisor) const { return value % divisor == 0; }
  bool operator==(const Quantity &) const = default;
};

// NOLINTNEXTLINE(readability-identifier-naming): found by LLVM's hashing.
inline llvm::hash_code hash_value(Quantity quantity) {
  return llvm::hash_combine(quantity.value, quantity.isExact);
}

} // namespace tilec::tile

#include "tilec/Dialect/Tile/Dialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "tilec/Dialect/Tile/Types.h.inc"

#endif // TILEC_DIALECT_TILE_TYPES_H
