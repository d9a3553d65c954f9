// What other blocks, or the user, can see happen: atomics and messages.

#include "Addressing.h"
#include "tilec/Conversion/Common/AtomicEmitter.h"
#include "tilec/Conversion/Common/Printing.h"

using namespace llvm;

namespace tilec::cpu {

void emitAtomic(Emission &e, tile::AtomicOp op) {
  IRBuilderBase &b = e.b;
  AtomicEmitter atomics(b, e.elements);
  Buffer result;
  if (!op.use_empty())
    result = e.allocate(op, e.plan.getLastUse(op));

  if (op.releases())
    atomics.emitFence(AtomicOrdering::Release, op.getScope());
  emitLoopNest(b, Position(op), getAxisBits(op), [&](const Position &at) {
    Reader reader(e, /*isWhole=*/false);
    Access place = locate(e, reader, Coordinates(op, op), at);
    Value *old = atomics.emit(
        {op.getKind(), op.getScope(), place.pointer,
         place.guard ? place.guard : b.getTrue(),
         reader.read(op.getValue(), at),
         op.getExpected() ? reader.read(op.getExpected(), at) : nullptr});
    if (!op.use_empty())
      e.memory.store(e.locate(result, at), old);
  });
  if (op.acquires())
    atomics.emitFence(AtomicOrdering::Acquire, op.getScope());
  e.buffers[op] = result;
}

/// Calls the function at `index` in the host's table.
static void callHost(Emission &e, unsigned index, const Message &message) {
  IRBuilderBase &b = e.b;
  Type *pointer = b.getPtrTy();
  Value *function = b.CreateLoad(
      pointer, b.CreateConstInBoundsGEP1_32(pointer, e.host, index));
  b.CreateCall(
      FunctionType::get(b.getVoidTy(), {pointer, pointer, pointer}, false),
      function,
      {e.host, b.CreateGlobalString(message.format),
       spillArguments(b, message)});
}

void emitPrint(Emission &e, tile::PrintOp op) {
  callHost(e, op.getUnfinished() ? 0 : 1,
           {op.getFormat().str(), e.getScalars(op.getArguments())});
}

void emitFailure(Emission &e, tile::FailOp op) {
  callHost(e, 2, getFailureMessage(e.b, op, e.blockIds));
  emitReturn(e.b);
}

} // namespace tilec::cpu
