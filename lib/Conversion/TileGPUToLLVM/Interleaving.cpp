// The order of elementwise work. One operation after another, over all of a
// thread's elements, would keep every intermediate tile in registers, and an
// assembler moves instructions only so far.

#include "Translator.h"

using namespace tilec;
using namespace tilec::tilegpu;
using llvm::Instruction;
using mlir::Operation;

/// With fewer, the intermediate tiles hardly count.
constexpr size_t leastElements = 32;

static bool joinsRun(Operation &op) {
  return staysInThread(&op) || llvm::isa<WriteOp, FenceOp>(op);
}

/// Moves `root` to the end of its block, behind those of `pending` that it
/// needs. An element that is taken from a word is taken when it is needed too.
static void place(llvm::Value *root, llvm::DenseSet<llvm::Value *> &pending) {
  if (!pending.erase(root))
    return;
  llvm::SmallVector<std::pair<Instruction *, unsigned>> stack = {
      {llvm::cast<Instruction>(root), 0}};
  while (!stack.empty()) {
    auto [instruction, next] = stack.back();
    llvm::BasicBlock *block = instruction->getParent();
    if (next == instruction->getNumOperands()) {
      instruction->moveBefore(*block, block->end());
      stack.pop_back();
      continue;
    }
    ++stack.back().second;
    auto *operand = llvm::dyn_cast<Instruction>(instruction->getOperand(next));
    if (operand && (pending.erase(operand) ||
                    (llvm::isa<llvm::ExtractElementInst>(operand) &&
                     operand->hasOneUse() && operand->getParent() == block)))
      stack.emplace_back(operand, 0);
  }
}

void Translator::translateRun(llvm::iterator_range<mlir::Block::iterator> run) {
  llvm::BasicBlock *block = b.GetInsertBlock();
  Instruction *before = block->empty() ? nullptr : &block->back();
  llvm::DenseSet<Operation *> members;
  unsigned large = 0;
  for (Operation &op : run) {
    translate(&op);
    members.insert(&op);
    large += op.hasTrait<mlir::OpTrait::Elementwise>() &&
             values[op.getResult(0)].size() >= leastElements;
  }
  if (large == 0 || b.GetInsertBlock() != block)
    return;
  llvm::SmallVector<Instruction *> all(
      llvm::make_pointer_range(llvm::make_range(
          before ? ++before->getIterator() : block->begin(), block->end())));

  llvm::SmallVector<ValuesRef> results;
  size_t most = 0;
  for (Operation &op : run)
    if (llvm::any_of(op.getUsers(), [&](Operation *user) {
          return !members.contains(user);
        })) {
      results.push_back(values.at(op.getResult(0)));
      most = std::max(most, results.back().size());
    }
  llvm::DenseSet<llvm::Value *> pending(all.begin(), all.end());
  for (Instruction *instruction : all)
    if (instruction->mayHaveSideEffects())
      place(instruction, pending);
  for (size_t step = 0; step < most; ++step)
    for (ValuesRef result : results)
      place(result[step * result.size() / most], pending);
  for (Instruction *instruction : all)
    place(instruction, pending);
}

void Translator::translateBlock(mlir::Block &block) {
  auto end = block.without_terminator().end();
  for (auto next = block.begin(); next != end;) {
    auto start = std::exchange(next, std::find_if_not(next, end, joinsRun));
    if (start == next)
      translate(&*next++);
    else
      translateRun({start, next});
  }
}
