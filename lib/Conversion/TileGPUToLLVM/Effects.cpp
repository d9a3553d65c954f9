// What other blocks, or the user, can see happen: atomics and messages.

#include "FailureRecord.h"
#include "Translator.h"
#include "tilec/Conversion/Common/AtomicEmitter.h"
#include "tilec/Conversion/Common/Printing.h"

using namespace tilec;
using namespace tilec::tilegpu;

/// Only the threads that hold elements of their own pay for a fence. Barriers
/// extend its order to the rest of the block.
Values Translator::translateAtomic(tile::AtomicOp op) {
  Registers tile = getRegisters(op.getValue());
  assert(op.use_empty() || !tile.layout.hasCopies());
  llvm::Value *isFirst = isFirstCopy(tile.layout), *takesPart = isFirst;
  if (tile.values.size() == 1)
    takesPart = b.CreateAnd(locateElement(op, 0).isInside, isFirst);

  std::unique_ptr<AtomicEmitter> atomics = emitter.createAtomicEmitter();
  auto fence = [&](llvm::AtomicOrdering ordering) {
    emitIf(b, takesPart, [&] {
      atomics->emitFence(ordering, op.getScope());
      return Values();
    });
  };
  if (op.releases())
    fence(llvm::AtomicOrdering::Release);
  // Each address is made when it is needed, so that few are live at a time.
  LinearMap vector = tile.layout.getRunInRegisters(getVector(op));
  for (Index start : tile.getStarts(vector)) {
    Location at = locateElement(op, start);
    llvm::Value *enabled = b.CreateAnd(at.isInside, isFirst);
    if (isReduction(op) &&
        atomics->emitReduction(op.getScope(), at.address, enabled,
                               tile.get(start, vector)))
      continue;
    for (Index step : getOutputs(vector)) {
      Index element = start ^ step;
      tile[element] = atomics->emit(
          {op.getKind(), op.getScope(),
           step ? locateElement(op, element).address : at.address, enabled,
           tile[element],
           op.getExpected() ? getElement(op.getExpected(), element) : nullptr});
    }
  }
  if (op.acquires())
    fence(llvm::AtomicOrdering::Acquire);
  return tile.values;
}

void Translator::translatePrint(tile::PrintOp op) {
  emitIf(b, b.CreateIsNull(thread), [&] {
    emitter.emitPrint({op.getFormat().str(), getScalars(op.getArguments())});
    return Values();
  });
}

/// The other threads leave, since a trap of theirs could cut the message off.
void Translator::translateFailure(tile::FailOp op) {
  // The consumers fail too, and report it.
  if (endOfRole) {
    b.CreateBr(endOfRole);
    b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "unreached",
                                              endOfRole->getParent()));
    return;
  }
  bool hasWgmma = containsAny(kernel, [](mlir::Operation *inner) {
    auto product = llvm::dyn_cast<MmaOp>(inner);
    return product && product.isAsync();
  });
  // No thread may exit with a product in flight.
  if (hasWgmma)
    emitter.getAsync().emitWaitForProducts({}, /*pending=*/0);
  // ptxas serialises the wgmma of a kernel that has a call anywhere, and
  // ignores its setmaxnreg. But only tilec's own loader provides a record.
  bool prefersRecord =
      !emitter.printsFailures() ||
      ((hasWgmma || kernel.getWarpRoles()) && !kernel->hasAttr(standaloneName));

  emitIf(b, b.CreateIsNull(thread), [&] {
    Values ids = llvm::map_to_vector(
        llvm::seq(3U), [&](unsigned axis) { return getBlockId(axis); });
    if (!op.getTerse()) {
      Message message = getFailureMessage(b, op, ids);
      if (prefersRecord && fitsFailureRecord(message))
        emitFailureRecord(b, *emitter.createAtomicEmitter(), message);
      else if (emitter.printsFailures())
        emitter.emitPrint(message);
    }
    b.CreateIntrinsic(llvm::Intrinsic::trap, {});
    return Values();
  });
  emitReturn(b);
}
