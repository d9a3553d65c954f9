#include "Outliner.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;

namespace tilec::tilecpu {

static BasicBlock *startBlock(IRBuilderBase &b, StringRef name) {
  BasicBlock *block =
      BasicBlock::Create(b.getContext(), name, b.GetInsertBlock()->getParent());
  b.CreateBr(block);
  b.SetInsertPoint(block);
  return block;
}

void Outliner::addStretch(IRBuilderBase &b, function_ref<void()> emit) {
  BasicBlock *start = startBlock(b, "stretch");
  emit();
  stretches.push_back({start, startBlock(b, "stretch.end")});
}

/// A block that returns has to end the whole kernel, so it stays behind.
static SetVector<BasicBlock *> getBlocksBetween(BasicBlock *start, Value *end) {
  SetVector<BasicBlock *> blocks;
  auto add = [&](BasicBlock *block) {
    if (block != end && !isa<ReturnInst>(block->getTerminator()))
      blocks.insert(block);
  };
  add(start);
  for (size_t visited = 0; visited < blocks.size(); ++visited)
    for_each(successors(blocks[visited]), add);
  return blocks;
}

void Outliner::outline(Function &entry, Value *arena) const {
  if (stretches.empty())
    return;
  EliminateUnreachableBlocks(entry);
  CodeExtractorAnalysisCache cache(entry);
  for (const Stretch &stretch : stretches) {
    if (!stretch.start)
      continue;
    SetVector<BasicBlock *> blocks =
        getBlocksBetween(cast<BasicBlock>(stretch.start), stretch.end);
    SetVector<Value *> inputs, outputs;
    Function *part = CodeExtractor(blocks.getArrayRef())
                         .extractCodeRegion(cache, inputs, outputs);
    for (auto [place, input] : enumerate(inputs))
      if (part && input == arena)
        part->addParamAttr(place, Attribute::NoAlias);
  }
}

} // namespace tilec::tilecpu
