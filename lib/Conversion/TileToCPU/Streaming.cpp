#include "Streaming.h"

#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace tilec::cpu {

/// About the size of a last-level cache.
constexpr uint64_t smallestArrayBytes = 32 << 20;

/// To stream part of a line is slow. A run must consist of whole lines, unless
/// it is so long that its two ends do not matter.
constexpr uint64_t longRunBytes = 2048;

/// Streaming stores are not ordered by a release, and drop the line from the
/// cache, where a read would want it.
static bool mayStream(mlir::Operation *op) {
  mlir::Value array = tile::getWrittenArray(op);
  auto check = [&](mlir::Operation *other) {
    mlir::Value read = tile::getReadArray(other);
    return tile::isSynchronizing(other) || (read && tile::mayAlias(array, read))
               ? mlir::WalkResult::interrupt()
               : mlir::WalkResult::advance();
  };
  return !op->getParentOfType<tile::KernelOp>().walk(check).wasInterrupted();
}

Value *shouldStream(Emission &e, mlir::Operation *op, mlir::Value tile,
                    BitRange run) {
  IRBuilderBase &b = e.b;
  uint64_t elementBytes = getByteSize(e.elements.getType(tile.getType()));
  uint64_t runBytes = elementBytes << run.count;
  if (!e.unit.hasStreamingStores || runBytes < lineBytes || !mayStream(op))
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

} // namespace tilec::cpu
