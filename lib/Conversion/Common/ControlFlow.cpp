#include "tilec/Conversion/Common/ControlFlow.h"

using namespace llvm;

namespace tilec {

static BasicBlock *createBlock(IRBuilderBase &b, StringRef name) {
  return BasicBlock::Create(b.getContext(), name,
                            b.GetInsertBlock()->getParent());
}

/// Moves `block` behind all the others, so that the IR reads in order.
static void continueIn(IRBuilderBase &b, BasicBlock *block) {
  if (BasicBlock *last = &block->getParent()->back(); last != block)
    block->moveAfter(last);
  b.SetInsertPoint(block);
}

static Values createPhis(IRBuilderBase &b, ValuesRef values, BasicBlock *from) {
  Values phis;
  for (Value *value : values) {
    PHINode *phi = b.CreatePHI(value->getType(), 2);
    phi->addIncoming(value, from);
    phis.push_back(phi);
  }
  return phis;
}

static void addIncoming(ValuesRef phis, ValuesRef values, BasicBlock *from) {
  for (auto [phi, value] : zip_equal(phis, values))
    cast<PHINode>(phi)->addIncoming(value, from);
}

Values emitFor(IRBuilderBase &b, Value *lower, Value *upper, Value *step,
               ValuesRef initial,
               function_ref<Values(Value *, ValuesRef)> body) {
  // The test is at the bottom, behind a guard: the form that LLVM's code
  // generators want, without the pass that would rotate the loop.
  auto loop = [&] {
    BasicBlock *before = b.GetInsertBlock();
    BasicBlock *header = createBlock(b, "for");
    b.CreateBr(header);
    b.SetInsertPoint(header);
    Value *index = createPhis(b, lower, before).front();
    Values carried = createPhis(b, initial, before);
    Values next = body(index, carried);

    // `index + step` may wrap past the largest integer, unless the step is one
    // or constants show that it does not.
    auto *knownStep = dyn_cast<ConstantInt>(step);
    auto *knownUpper = dyn_cast<ConstantInt>(upper);
    bool wraps = !knownStep || !knownStep->isOne();
    if (knownStep && knownUpper)
      (void)(knownUpper->getValue() - 1).sadd_ov(knownStep->getValue(), wraps);
    Value *nextIndex = b.CreateAdd(index, step, "", false, !wraps);
    Value *again = wraps ? b.CreateICmpUGT(b.CreateSub(upper, index), step)
                         : b.CreateICmpSLT(nextIndex, upper);
    addIncoming(index, nextIndex, b.GetInsertBlock());
    addIncoming(carried, next, b.GetInsertBlock());
    BasicBlock *exit = createBlock(b, "for.end");
    b.CreateCondBr(again, header, exit);
    b.SetInsertPoint(exit);
    return next;
  };
  return emitIf(b, b.CreateICmpSLT(lower, upper), loop,
                [&] { return Values(initial); });
}

Values emitWhile(IRBuilderBase &b, ValuesRef initial,
                 function_ref<Values(ValuesRef)> test,
                 function_ref<Values(ValuesRef)> body) {
  BasicBlock *before = b.GetInsertBlock();
  BasicBlock *header = createBlock(b, "while");
  b.CreateBr(header);
  b.SetInsertPoint(header);
  Values carried = createPhis(b, initial, before);
  Values tested = test(carried);
  ValuesRef forwarded = ValuesRef(tested).drop_front();

  BasicBlock *loop = createBlock(b, "while.body");
  BasicBlock *exit = createBlock(b, "while.end");
  b.CreateCondBr(tested.front(), loop, exit);
  b.SetInsertPoint(loop);
  Values next = body(forwarded);
  addIncoming(carried, next, b.GetInsertBlock());
  b.CreateBr(header);
  continueIn(b, exit);
  return Values(forwarded);
}

Values emitIf(IRBuilderBase &b, Value *condition, function_ref<Values()> then,
              function_ref<Values()> otherwise) {
  if (auto *known = dyn_cast<ConstantInt>(condition)) {
    if (known->isOne())
      return then();
    return otherwise ? otherwise() : Values();
  }

  BasicBlock *thenBlock = createBlock(b, "then");
  BasicBlock *elseBlock = otherwise ? createBlock(b, "else") : nullptr;
  BasicBlock *exit = createBlock(b, "if.end");
  b.CreateCondBr(condition, thenBlock, otherwise ? elseBlock : exit);

  b.SetInsertPoint(thenBlock);
  Values thenValues = then();
  BasicBlock *thenEnd = b.GetInsertBlock();
  b.CreateBr(exit);

  Values elseValues;
  BasicBlock *elseEnd = nullptr;
  if (otherwise) {
    continueIn(b, elseBlock);
    elseValues = otherwise();
    elseEnd = b.GetInsertBlock();
    b.CreateBr(exit);
  }

  continueIn(b, exit);
  Values results = createPhis(b, thenValues, thenEnd);
  addIncoming(results, elseValues, elseEnd);
  return results;
}

void emitReturn(IRBuilderBase &b) {
  b.CreateRetVoid();
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "unreached",
                                      b.GetInsertBlock()->getParent()));
}

} // namespace tilec
