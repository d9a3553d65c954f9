// One loop over a product's instructions, whichever they are.

#include "Translator.h"

using namespace tilec;
using namespace tilec::tilegpu;

/// Past this many instructions a product becomes a loop over k, if its operands
/// are in shared memory and so can be indexed at run time.
constexpr int64_t maxUnrolledInstructions = 256;

Values Translator::multiplyAdd(MmaOp op, ValuesRef lhs, ValuesRef rhs,
                               ValuesRef acc, ValuesRef scales) {
  if (InstructionAttr instruction = op.getInstructionAttr())
    return emitter.emitMma(instruction, lhs, rhs, acc, scales);
  if (acc[0]->getType()->isIntegerTy())
    return {b.CreateAdd(acc[0], b.CreateMul(lhs[0], rhs[0]))};
  return {b.CreateFMA(lhs[0], rhs[0], acc[0])};
}

Values Translator::translateMma(MmaOp op) {
  ProductShape shape = op.getShape();
  ProductLayout layout = getProductLayout(shape, op.getInstructionAttr());
  const Fragments &fragments = layout.getPaddedFragments();
  Registers acc = getRegisters(op.getAcc());
  llvm::SmallVector<Index> instructions =
      acc.getStarts(fragments.acc.registers);
  size_t each = fragments.acc.registers.getNumInputs();

  int64_t step = getStepDepth(shape, op.getInstructionAttr()),
          unrolled = shape.k;
  if (op.getScales().empty() && llvm::isa<SharedType>(op.getLhs().getType()) &&
      llvm::isa<SharedType>(op.getRhs().getType()))
    while (unrolled > step &&
           std::ssize(instructions) * unrolled / fragments.shape.k >
               maxUnrolledInstructions)
      unrolled /= 2;

  // One step of an operand, in which k counts in multiples of `unit`.
  auto fetch = [&](mlir::Value operand, const RegisterLayout &part, Index unit,
                   bool isUnsigned, llvm::Value *iteration, Index k) {
    Registers tile(part);
    if (llvm::isa<SharedType>(operand.getType())) {
      SharedWindow window = getWindow(operand);
      LinearMap origins = window.type.getOffsets()(
          LinearMap::ofBits((shape.k - unrolled) * unit));
      window.origin = apply(origins, iteration);
      window.originBits = origins.getSupport();
      tile = read(part, window, k * unit);
    } else {
      tile.values = getRegisters(operand).get(k * unit, part.registers);
    }
    llvm::Type *wide = acc.values[0]->getType();
    if (!op.getInstruction())
      for (llvm::Value *&element : tile.values)
        element =
            wide->isIntegerTy()
                ? b.CreateIntCast(element, wide, !isUnsigned)
                : emitter.emitFloatCast(
                      emitter.emitDecode(element, getTileType(operand)), wide);
    return tile;
  };

  // A word for each operand of the instruction at `start` and `k`.
  auto getScales = [&](Index start, Index k) {
    if (op.getScales().empty())
      return Values();
    int64_t count = getTileType(op.getScales()[0]).getDimSize(1);
    ProductLayout of = getScalesLayout(shape, count, op.getInstructionAttr());
    Index block = k * count / shape.k;
    auto getWord = [&](unsigned side, Index first,
                       const RegisterLayout &fragment) {
      return b.CreateZExt(toWords(getRegisters(op.getScales()[side])
                                      .get(first, fragment.registers)),
                          b.getInt32Ty());
    };
    return Values{
        getWord(0, of.getRows()(start) ^ block, of.getFragments().lhs),
        getWord(1, of.getColumns()(start) ^ (block * shape.n),
                of.getFragments().rhs)};
  };

  // The sums of each instruction in turn, with any padding.
  auto body = [&](llvm::Value *iteration, ValuesRef carried) {
    Values sums(carried);
    for (Index first = 0; first < unrolled; first += step) {
      Registers lhs = fetch(op.getLhs(), getStepLayout(op, /*isLeft=*/true), 1,
                            op.getLhsUnsigned(), iteration, first);
      Registers rhs = fetch(op.getRhs(), getStepLayout(op, /*isLeft=*/false),
                            shape.n, op.getRhsUnsigned(), iteration, first);
      for (Index k = 0; k < step; k += fragments.shape.k)
        for (auto [number, start] : llvm::enumerate(instructions)) {
          llvm::MutableArrayRef own(&sums[number * each], each);
          llvm::copy(
              multiplyAdd(
                  op,
                  lhs.get(layout.getRows()(start) ^ k, fragments.lhs.registers),
                  rhs.get(layout.getColumns()(start) ^ (k * shape.n),
                          fragments.rhs.registers),
                  own, getScales(start, first + k)),
              own.begin());
        }
    }
    return sums;
  };
  Values sums;
  for (Index start : instructions)
    sums.append(acc.get(start, fragments.acc.registers));
  sums = unrolled == shape.k
             ? body(b.getInt32(0), sums)
             : emitFor(b, b.getInt32(0), b.getInt32(shape.k / unrolled),
                       b.getInt32(1), sums, body);
  for (auto [number, start] : llvm::enumerate(instructions))
    acc.set(start, fragments.acc.registers,
            ValuesRef(sums).slice(number * each, each));
  return acc.values;
}
