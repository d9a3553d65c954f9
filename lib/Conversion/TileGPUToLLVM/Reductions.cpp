// Reductions and extractions within a warp: a tree over registers, then a
// shuffle for each bit of the lane.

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

Values Translator::translateExtract(tile::ExtractOp op) {
  Registers source = getRegisters(op.getSource());
  Index picked = getAxisBits(op.getSource().getType().getShape(), op.getAxis());
  assert(!(source.layout.warps.getSupport() & picked));
  auto isWanted = [&](Index bit) {
    return b.CreateIsNotNull(b.CreateAnd(
        getScalar(op.getIndex()), LinearMap::ofBits(picked).invert(bit)));
  };

  LinearMap group = source.layout.registers.without(~picked);
  return llvm::map_to_vector(source.getStarts(group), [&](Index start) {
    Values left = source.get(start, group);
    for (Index bit : llvm::reverse(group.columns)) {
      size_t half = left.size() / 2;
      for (size_t i = 0; i < half; ++i)
        left[i] = b.CreateSelect(isWanted(bit), left[half + i], left[i]);
      left.truncate(half);
    }
    llvm::Value *own = left.front();
    for (Index bit : source.layout.lanes.without(~picked).columns) {
      unsigned mask = source.layout.lanes.invert(bit);
      llvm::Value *hasIt = b.CreateICmpEQ(
          b.CreateIsNotNull(b.CreateAnd(thread, mask)), isWanted(bit));
      own = b.CreateSelect(hasIt, own, shuffle(own, mask));
    }
    return own;
  });
}

/// Whether swapping the arguments leaves every bit of the result as it is.
static bool isSymmetric(mlir::Block &combiner) {
  return llvm::hasNItems(combiner, 2) && combiner.getNumArguments() == 2 &&
         combiner.front().hasTrait<mlir::OpTrait::IsCommutative>();
}

/// `tree` has the leaves. Chips that add in pairs also compare three at once.
Values Translator::combine(mlir::Region &combiner,
                           llvm::SmallVector<Values> tree) {
  using namespace mlir::arith;
  mlir::Operation *only =
      isSymmetric(combiner.front()) ? &combiner.front().front() : nullptr;
  bool inPairs = only && isPairedFloatOp(only) && tree.size() > 2;
  bool inThrees =
      target.has(Feature::PairedFloats) &&
      llvm::isa_and_present<MaxNumFOp, MinNumFOp, MaximumFOp, MinimumFOp>(only);
  size_t next = 0;
  for (size_t leaves = tree.size(); inPairs && next < leaves; next += 2)
    tree.push_back({pack(b, {tree[next][0], tree[next + 1][0]},
                         llvm::FixedVectorType::get(b.getFloatTy(), 2))});
  while (next + 1 < tree.size()) {
    Values node = tree[next++];
    for (size_t end = std::min(next + 1 + inThrees, tree.size()); next < end;
         ++next)
      node = emitter.emitCombiner(combiner, node, tree[next]);
    tree.push_back(node);
  }
  if (!inPairs)
    return tree.back();
  Values last = unpack(b, tree.back()[0], b.getFloatTy());
  return emitter.emitCombiner(combiner, last[0], last[1]);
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
    Values own = combine(op.getCombiner(), std::move(tree));
    for (unsigned mask :
         LinearMap::ofBits(layout.lanes.invert(reduced)).columns) {
      Values other = llvm::map_to_vector(
          own, [&](llvm::Value *value) { return shuffle(value, mask); });
      // Both lanes must compute the same thing, to the last bit.
      if (!isSymmetric(op.getCombiner().front())) {
        llvm::Value *isLow = b.CreateIsNull(b.CreateAnd(thread, mask));
        for (auto [x, y] : llvm::zip_equal(own, other))
          std::tie(x, y) = std::pair{b.CreateSelect(isLow, x, y),
                                     b.CreateSelect(isLow, y, x)};
      }
      own = emitter.emitCombiner(op.getCombiner(), own, other);
    }
    for (auto [result, value] : llvm::zip(results, own))
      result.push_back(value);
  }
  for (auto [result, registers] : llvm::zip(op.getResults(), results))
    values[result] = registers;
}
