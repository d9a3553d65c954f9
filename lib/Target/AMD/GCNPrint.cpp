// HIP's buffered printf, which needs no device library. The buffer starts with
// two 32-bit counts: the bytes in use after them, and the most there may be. A
// record is four times its size, as 32 bits; the format, with zeros up to a
// multiple of 8 bytes; and 8 bytes for each argument.

#include "GCNPrint.h"

#include "tilec/Conversion/TileGPUToLLVM/GPUEmitter.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace tilec;

/// Of the buffer's address among the implicit arguments of code object 5.
constexpr unsigned bufferOffset = 72;
constexpr unsigned headerBytes = 8;

/// A kernel is given a buffer only if its module lists a format. This one is
/// never looked up, since each record carries its own.
static void askForBuffer(Module &module) {
  NamedMDNode *formats = module.getOrInsertNamedMetadata("llvm.printf.fmts");
  LLVMContext &context = module.getContext();
  if (formats->getNumOperands() == 0)
    formats->addOperand(
        MDNode::get(context, MDString::get(context, "0:0:ffffffff,unused")));
}

static Values getRecord(IRBuilderBase &b, const Message &message) {
  std::string format = message.format;
  format.resize(alignTo(format.size() + 1, 8));
  Values words = {nullptr};
  for (size_t at = 0; at < format.size(); at += 4)
    words.push_back(b.getInt32(support::endian::read32le(&format[at])));
  for (Value *argument : message.arguments)
    words.append(unpack(b, argument, b.getInt32Ty()));
  words.front() = b.getInt32(4 * 4 * words.size());
  return words;
}

/// Returns whether there was room for `bytes`, and their offset.
static Values reserve(IRBuilderBase &b, Value *buffer, unsigned bytes) {
  constexpr AtomicOrdering relaxed = AtomicOrdering::Monotonic;
  Type *word = b.getInt32Ty();
  Value *capacity = b.CreateLoad(word, b.CreateConstGEP1_32(word, buffer, 1));
  auto attempt = [&](ValuesRef seen) -> Values {
    Value *used = seen[0], *end = b.CreateAdd(used, b.getInt32(bytes));
    Value *fits = b.CreateICmpULE(end, capacity);
    Value *found = b.CreateExtractValue(
        b.CreateAtomicCmpXchg(buffer, used, b.CreateSelect(fits, end, used),
                              Align(4), relaxed, relaxed,
                              b.getContext().getOrInsertSyncScopeID("agent")),
        0);
    return {b.CreateICmpNE(found, used), fits, found};
  };
  return emitWhile(b, b.getInt32(0), attempt,
                   [](ValuesRef outcome) { return Values{outcome[1]}; });
}

void tilec::emitGCNPrint(IRBuilderBase &b, Value *implicitArguments,
                         const Message &message) {
  askForBuffer(*b.GetInsertBlock()->getModule());
  Value *buffer =
      b.CreateLoad(b.getPtrTy(globalAddressSpace),
                   b.CreatePtrAdd(implicitArguments, b.getInt64(bufferOffset)));
  Values record = getRecord(b, message);
  Values room = reserve(b, buffer, 4 * record.size());
  emitIf(b, room[0], [&] {
    Value *start =
        b.CreatePtrAdd(buffer, b.CreateAdd(room[1], b.getInt32(headerBytes)));
    for (auto [index, word] : enumerate(record))
      b.CreateStore(word, b.CreateConstGEP1_32(b.getInt32Ty(), start, index));
    return Values();
  });
}
