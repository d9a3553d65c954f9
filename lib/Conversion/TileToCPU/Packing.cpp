#include "Packing.h"

#include "Loops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tilec::tilecpu {

Value *widenFactor(Emission &e, Value *value, mlir::Value operand, Type *sum,
                   bool isUnsigned) {
  if (sum->isFloatingPointTy())
    return e.elements.emitFloatCast(
        e.elements.emitDecode(value, operand.getType()), sum);
  return e.b.CreateIntCast(value, value->getType()->getWithNewType(sum),
                           !isUnsigned);
}

/// Word 0 counts the slots that are filled, which are the first ones. Their
/// keys follow.
static Value *locateWord(Emission &e, PackOp op, Value *word) {
  return e.b.CreateInBoundsPtrAdd(
      e.arenaPointer,
      emitCombined(e.b, word, sizeof(int64_t),
                   e.b.getInt64(e.getBuffer(op, 1, op).offset)));
}

void emitEmptySlots(Emission &e, tile::KernelOp kernel) {
  kernel.walk([&](PackOp op) {
    if (op.getSlot())
      e.b.CreateStore(e.b.getInt64(0), locateWord(e, op, e.b.getInt64(0)));
  });
}

/// Whether a later turn of this thread may look for what `op` packs now.
static Value *isWorthKeeping(Emission &e, PackOp op) {
  Value *isShared = e.scalars.at(op.getIsShared());
  auto loop = op->getParentOfType<mlir::scf::ForOp>();
  return loop && loop->getParentOfType<mlir::scf::ForOp>()
             ? isShared
             : emitAnd(e.b, isShared, e.hasNextBlock);
}

/// Moves `packed` to its slot, if that has the tile or is to get it. Returns
/// whether it has.
static Value *claimSlot(Emission &e, PackOp op, Buffer &packed) {
  IRBuilderBase &b = e.b;
  Value *slot = e.scalars.at(op.getSlot()), *one = b.getInt64(1);
  Value *counter = locateWord(e, op, b.getInt64(0));
  Value *filled = b.CreateLoad(b.getInt64Ty(), counter);
  Value *exists = b.CreateICmpULT(slot, b.getInt64(op.getSlots()));
  slot = b.CreateSelect(exists, slot, b.getInt64(0));

  Values key = e.getScalars(op.getKey()), places;
  Value *isHit = b.CreateAnd(exists, b.CreateICmpULT(slot, filled));
  for (auto [i, word] : enumerate(key)) {
    places.push_back(locateWord(
        e, op, emitCombined(b, slot, key.size(), b.getInt64(i + 1))));
    isHit = b.CreateAnd(
        isHit, b.CreateICmpEQ(word, b.CreateLoad(word->getType(), places[i])));
  }
  Value *fills = b.CreateAnd(
      {exists, b.CreateICmpULE(slot, filled), isWorthKeeping(e, op)});
  emitOnlyIf(b, fills, [&] {
    b.CreateStore(b.CreateBinaryIntrinsic(Intrinsic::umax, filled,
                                          b.CreateAdd(slot, one)),
                  counter);
    for (auto [word, place] : zip_equal(key, places))
      b.CreateStore(word, place);
  });
  Value *first = b.getInt64(e.getBuffer(op, 2, op).offset - packed.offset);
  packed.shift = b.CreateSelect(
      b.CreateOr(isHit, fills),
      emitCombined(b, slot, getStoredBytes(op), first), b.getInt64(0));
  return e.hits[op] = isHit;
}

static auto widenFor(Emission &e, PackOp op) {
  return [&e, op](Value *value) mutable {
    return widenFactor(e, value, op.getSource(),
                       e.elements.getType(op.getType()), op.getIsUnsigned());
  };
}

void emitPack(Emission &e, PackOp op) {
  Buffer packed = e.getBuffer(op, 0, op);
  BitRanges axes = getAxisBits(op);
  BitRange inPanel = axes[1].low(Log2_32(op.getPanel()));
  if (inPanel.count < axes[1].count)
    packed.order = {axes[1].above(inPanel.count), axes[0], inPanel};
  Value *isNeeded = op.getSlot() ? e.b.CreateNot(claimSlot(e, op, packed))
                                 : e.b.getInt1(!op->hasAttr(joinedName));
  auto fill = [&] { emitFill(e, op.getSource(), packed, widenFor(e, op)); };
  emitOnlyIf(e.b, isNeeded, [&] { e.outliner.addStretch(e.b, fill); });
  e.buffers[op] = packed;
}

void emitPackRows(Emission &e, PackOp op, Value *first, Value *end) {
  // The product spreads the prefetches over its own steps.
  SaveAndRestore quiet(e.prefetches, {});
  emitFillRows(e, op.getSource(), e.buffers.at(op), first, end,
               widenFor(e, op));
}

} // namespace tilec::tilecpu
