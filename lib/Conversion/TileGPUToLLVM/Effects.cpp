// What other blocks, or the user, can see happen: atomics and messages.

#include "Translator.h"
#include "tilec/Conversion/Common/AtomicEmitter.h"
#include "tilec/Conversion/Common/Printing.h"

using namespace tilec;
using namespace tilec::tilegpu;

/// Only the threads that take part pay for a fence. Barriers extend its order
/// to the rest of the block.
Values Translator::translateAtomic(tile::AtomicOp op) {
  Registers tile = getRegisters(op.getValue());
  assert(op.use_empty() || !tile.layout.hasCopies());
  Registers expected = op.getExpected() ? getRegisters(op.getExpected())
                                        : Registers(tile.layout);
  llvm::SmallVector<Location> locations = locate(op, {});
  llvm::Value *isFirst = isFirstCopy(tile.layout), *takesPart = b.getFalse();
  for (Location &location : locations) {
    location.isInside = b.CreateAnd(location.isInside, isFirst);
    takesPart = b.CreateOr(location.isInside, takesPart);
  }

  std::unique_ptr<AtomicEmitter> atomics = emitter.createAtomicEmitter();
  auto fence = [&](llvm::AtomicOrdering ordering) {
    emitIf(b, takesPart, [&] {
      atomics->emitFence(ordering, op.getScope());
      return Values();
    });
  };
  if (op.releases())
    fence(llvm::AtomicOrdering::Release);
  for (auto [element, address, isInside, buffer, offset] : locations)
    tile[element] = atomics->emit({op.getKind(), op.getScope(), address,
                                   isInside, tile[element], expected[element]});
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
  emitIf(b, b.CreateIsNull(thread), [&] {
    Values ids = llvm::map_to_vector(llvm::seq(3U), [&](unsigned axis) {
      return emitter.emitBlockId(axis);
    });
    if (!op.getTerse() && emitter.printsFailures())
      emitter.emitPrint(getFailureMessage(b, op, ids));
    b.CreateIntrinsic(llvm::Intrinsic::trap, {});
    return Values();
  });
  emitReturn(b);
}
