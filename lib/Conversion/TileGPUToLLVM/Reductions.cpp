// Reductions within a warp: a tree over registers, then a shuffle for each bit
// of the lane.

#include "Translator.h"

using namespace tilec;
using namespace tilec::tilegpu;

llvm::Value *Translator::shuffle(llvm::Value *value, unsigned mask) {
  llvm::Type *type = value->getType();
  unsigned bits = type->getScalarSizeInBits();
  llvm::Value *wide = b.CreateZExt(b.CreateBitCast(value, b.getIntNTy(bits)),
                                   b.getIntNTy(std::max(bits, 32U)));
  Values words = unpack(b, wide, b.getInt32Ty());
  for (llvm::Value *&word : words)
    word = emitter.emitShuffle(word, mask);
  return b.CreateBitCast(
      b.CreateTrunc(pack(b, words, wide->getType()), b.getIntNTy(bits)), type);
}

void Translator::translateReduce(tile::ReduceOp op) {
  auto sources =
      llvm::map_to_vector<2>(op.getSources(), [&](mlir::Value source) {
        return getRegisters(source);
      });
  RegisterLayout layout = sources[0].layout;
  Index reduced = 0;
  for (int64_t axis : op.getAxes())
    reduced |= getAxisBits(getTileType(op.getSources()[0]).getShape(), axis);
  assert(!(layout.warps.getSupport() & reduced) && "reductions must be split");

  llvm::SmallVector<Values> results(sources.size());
  LinearMap group = layout.registers.without(~reduced);
  for (Index start : sources[0].getStarts(group)) {
    llvm::SmallVector<Values> tree;
    for (Index index : getOutputs(group))
      tree.push_back(llvm::map_to_vector(
          sources, [&](Registers &source) { return source[start ^ index]; }));
    for (size_t next = 0; next + 1 < tree.size(); next += 2)
      tree.push_back(
          emitter.emitCombiner(op.getCombiner(), tree[next], tree[next + 1]));

    Values own = tree.back();
    for (unsigned mask :
         LinearMap::ofBits(layout.lanes.invert(reduced)).columns) {
      Values other = llvm::map_to_vector(
          own, [&](llvm::Value *value) { return shuffle(value, mask); });
      own = emitter.emitCombiner(op.getCombiner(), own, other);
      // Fused with a product before it, the sum would differ between the lanes
      // that must agree on it.
      for (llvm::Value *value : own)
        if (llvm::isa<llvm::Instruction>(value) &&
            llvm::isa<llvm::FPMathOperator>(value))
          llvm::cast<llvm::Instruction>(value)->setHasAllowContract(false);
    }
    for (auto [result, value] : llvm::zip(results, own))
      result.push_back(value);
  }
  for (auto [result, registers] : llvm::zip(op.getResults(), results))
    values[result] = registers;
}
