#include "Streaming.h"
#include "tilec/Dialect/Tile/Pointers.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace tilec::tilecpu {

/// About the size of a last-level cache.
constexpr uint64_t smallestArrayBytes = 32 << 20;

/// To stream part of a line is slow. A run must consist of whole lines, unless
/// it is so long that its two ends do not matter.
constexpr uint64_t longRunBytes = 2048;

/// A pointer has no extents. The launch is taken to store a new tile in each
/// block, and in each iteration of the loops around `op`.
static Value *countStoredTiles(Emission &e, mlir::Operation *op) {
  IRBuilderBase &b = e.b;
  auto widen = [&](Value *value) {
    return b.CreateSExt(value, b.getInt64Ty());
  };
  Value *count = b.getInt64(1);
  for (Value *blocks : e.grid)
    count = b.CreateMul(count, widen(blocks));
  while ((op = op->getParentOfType<mlir::scf::ForOp>())) {
    Values range(
        map_range(e.getScalars(op->getOperands().take_front(3)), widen));
    count = b.CreateMul(
        count, b.CreateUDiv(b.CreateAdd(b.CreateSub(range[1], range[0]),
                                        b.CreateSub(range[2], b.getInt64(1))),
                            b.CreateBinaryIntrinsic(Intrinsic::umax, range[2],
                                                    b.getInt64(1))));
  }
  return count;
}

Value *shouldStream(Emission &e, mlir::Operation *op, mlir::Value tile,
                    BitRange run) {
  IRBuilderBase &b = e.b;
  uint64_t elementBytes = getByteSize(e.elements.getType(tile.getType()));
  uint64_t runBytes = elementBytes << run.count;
  if (!op->hasAttr(nontemporalName))
    return nullptr;

  const ArrayValue &array = e.arrays.at(tile::getWrittenArray(op));
  Type *i64 = b.getInt64Ty();
  Value *bytes = b.getInt64(elementBytes);
  Value *rowStarts = b.CreatePtrToInt(array.pointer, i64);
  for (auto [extent, stride] : zip_equal(array.extents, array.strides)) {
    bytes = b.CreateMul(bytes, b.CreateSExt(extent, i64));
    if (!PatternMatch::match(stride, PatternMatch::m_One()))
      rowStarts = b.CreateOr(rowStarts, b.CreateMul(b.CreateSExt(stride, i64),
                                                    b.getInt64(elementBytes)));
  }
  if (tile::isThroughPointer(tile::getWrittenArray(op)))
    bytes = b.CreateMul(
        isa<tile::StoreOp>(op) && !cast<tile::StoreOp>(op).getInElements()
            ? bytes
            : b.getInt64(elementBytes << getAllBits(tile).count),
        countStoredTiles(e, op));
  uint64_t alignment = runBytes < longRunBytes ? lineBytes : streamedBytes;
  e.mayHaveStreamed = true;
  Value *isLarge = b.CreateICmpUGE(bytes, b.getInt64(smallestArrayBytes));
  return b.CreateAnd(isLarge,
                     b.CreateIsNull(b.CreateAnd(rowStarts, alignment - 1)));
}

void emitStreamingFence(Emission &e) {
  if (e.mayHaveStreamed)
    e.b.CreateIntrinsic(Intrinsic::x86_sse_sfence, {});
}

} // namespace tilec::tilecpu
