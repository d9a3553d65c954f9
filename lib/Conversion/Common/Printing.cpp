#include "tilec/Conversion/Common/Printing.h"

#include "tilec/Support/Printf.h"

using namespace llvm;
using namespace tilec;

Message tilec::getFailureMessage(IRBuilderBase &b, tile::FailOp op,
                                 ValuesRef blockIds) {
  StringRef kernel = op->getParentOfType<tile::KernelOp>().getName();
  return {escapeForPrintf(kernel) + ", block (%lld, %lld, %lld): " +
              escapeForPrintf(op.getMessage()) + "\n",
          Values(map_range(blockIds, [&](Value *id) {
            return b.CreateZExt(id, b.getInt64Ty());
          }))};
}

Value *tilec::spillArguments(IRBuilderBase &b, const Message &message) {
  if (message.arguments.empty())
    return ConstantPointerNull::get(b.getPtrTy());
  BasicBlock &entry = b.GetInsertBlock()->getParent()->getEntryBlock();
  Value *words = IRBuilder<>(&entry, entry.begin())
                     .CreateAlloca(ArrayType::get(b.getInt64Ty(),
                                                  message.arguments.size()));
  for (auto [index, argument] : enumerate(message.arguments))
    b.CreateStore(argument,
                  b.CreateConstInBoundsGEP1_64(b.getInt64Ty(), words, index));
  return words;
}
