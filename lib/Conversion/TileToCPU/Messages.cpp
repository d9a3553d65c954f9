// Calls to the host: printing, failing, and the sanitizer's probes.

#include "Reader.h"
#include "tilec/Conversion/Common/Printing.h"

using namespace llvm;

namespace tilec::tilecpu {

/// Calls the function at `index` in the host's table.
static Value *callHost(Emission &e, unsigned index, Type *result,
                       Value *subject, const Message &message) {
  IRBuilderBase &b = e.b;
  Type *pointer = b.getPtrTy();
  Value *function = b.CreateLoad(
      pointer, b.CreateConstInBoundsGEP1_32(pointer, e.host, index));
  return b.CreateCall(
      FunctionType::get(result, {pointer, subject->getType(), pointer}, false),
      function, {e.host, subject, spillArguments(b, message)});
}

static void callHost(Emission &e, unsigned index, const Message &message) {
  callHost(e, index, e.b.getVoidTy(), e.b.CreateGlobalString(message.format),
           message);
}

void emitPrint(Emission &e, tile::PrintOp op) {
  callHost(e, op.getUnfinished() ? 0 : 1,
           {op.getFormat().str(), e.getScalars(op.getArguments())});
}

void emitFailure(Emission &e, tile::FailOp op) {
  callHost(e, 2, getFailureMessage(e.b, op, e.blockIds));
  emitReturn(e.b);
}

static Value *toWord(IRBuilderBase &b, Value *value) {
  if (value->getType()->isPointerTy())
    return b.CreatePtrToInt(value, b.getInt64Ty());
  unsigned bits = value->getType()->getScalarSizeInBits();
  return b.CreateIntCast(b.CreateBitCast(value, b.getIntNTy(bits)),
                         b.getInt64Ty(), /*isSigned=*/bits > 1);
}

void emitProbe(Emission &e, tile::ProbeOp op) {
  IRBuilderBase &b = e.b;
  auto show = [&](const Position *at) {
    Reader reader(e, /*isInside=*/false);
    Message words;
    for (mlir::Value value : op.getValues()) {
      if (isa<tile::ArrayType>(value.getType()))
        words.arguments.append(e.arrays.at(value).flatten());
      else
        words.arguments.push_back(isTile(value) ? reader.read(value, *at)
                                                : e.scalars.at(value));
    }
    for (Value *&word : words.arguments)
      word = toWord(b, word);
    Value *stops =
        callHost(e, 3, b.getInt32Ty(), b.getInt32(op.getSite()), words);
    emitIf(b, b.CreateIsNotNull(stops), [&] {
      emitReturn(b);
      return Values();
    });
  };
  auto tile = find_if(op.getValues(), isTile);
  if (tile == op.getValues().end())
    return show(nullptr);
  BitRange all = getAllBits(*tile);
  emitRepeat(b, b.getInt64(all.getLength()), [&](Value *number) {
    Position at = Position(*tile).with(all, number);
    show(&at);
  });
}

} // namespace tilec::tilecpu
