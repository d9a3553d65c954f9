// Products that a group of warps starts together, and waits for later.

#include "Translator.h"

using namespace tilec;
using namespace tilec::tilegpu;

llvm::Value *Translator::getWarp() {
  if (!warp) {
    llvm::IRBuilderBase::InsertPointGuard guard(b);
    b.SetInsertPoint(prologue);
    warp = emitter.getAsync().emitUniform(
        b.CreateLShr(thread, llvm::Log2_32(target.getLanes())));
  }
  return warp;
}

/// An instruction must fit in the registers that a thread starts with, even if
/// its role gets more.
static unsigned getWidth(MmaOp op) {
  constexpr unsigned spareRegisters = 32;
  InstructionAttr instruction = op.getInstructionAttr();
  unsigned width =
      getInstructionWidth(instruction, getLayout(op), op.getShape().n);
  auto kernel = op->getParentOfType<tile::KernelOp>();
  while (kernel.getWarpRoles() && width > instruction.getN() &&
         (width / 2) + spareRegisters >
             RegisterShares(kernel, kernel.getOccupancy().value_or(1)).atLaunch)
    width /= 2;
  return width;
}

/// The registers of the accumulator that one instruction takes, in order.
static LinearMap getFragment(MmaOp op) {
  InstructionAttr instruction = op.getInstructionAttr();
  return getProductLayout(op.getShape(), instruction)
             .getFragments()
             .acc.registers +
         LinearMap::ofBits(getWidth(op) - instruction.getN());
}

/// The words of one instruction's left operand, which nothing may set while the
/// last iteration's product is in flight. The waits allow that here or, for an
/// operand that the loop does not change, in front of the loop. LLVM would set
/// what it can fold or hoist wherever it liked.
Values Translator::pinLeftOperand(MmaOp op, Index row,
                                  const LinearMap &fragment) {
  llvm::IRBuilderBase::InsertPointGuard guard(b);
  Values elements = getRegisters(op.getLhs()).get(row, fragment);
  auto loop = llvm::dyn_cast<mlir::scf::ForOp>(op->getParentOp());
  if (loop && loop.isDefinedOutsideOfLoop(findRegisterOrigin(op.getLhs())))
    b.SetInsertPoint(preheaders.at(loop)->getTerminator());
  return llvm::map_to_vector(
      unpack(b, toWords(elements), b.getInt32Ty()),
      [&](llvm::Value *word) { return emitter.getAsync().emitPinned(word); });
}

LinearMap tilegpu::getPlainOffsets(SharedType type) {
  LinearMap bytes = invertPermutation(findPanels(type)->order);
  for (uint32_t &column : bytes.columns)
    column *= tile::getElementBytes(type.getTile());
  return bytes;
}

std::function<SharedMatrix(Index)>
Translator::locatePanels(SharedType type, llvm::Value *base,
                         unsigned depthAxis) {
  Panels panels = *findPanels(type);
  return [=, bytes = getPlainOffsets(type)](Index element) {
    return SharedMatrix{
        base, bytes(element), panels.bytes,
        unsigned(panels.bytes * type.getTile().getDimSize(1 - panels.axis)),
        panels.axis == depthAxis};
  };
}

AsyncProduct Translator::describe(MmaOp op) {
  InstructionAttr instruction = op.getInstructionAttr();
  ProductShape shape = op.getShape();
  ProductLayout layout = getProductLayout(shape, instruction);
  const Fragments &fragments = layout.getFragments();
  Registers acc = getRegisters(op.getAcc());
  LinearMap fragment = getFragment(op);
  AsyncProduct product{instruction.getName(), getWidth(op),
                       tile::getElementBytes(instruction.getRhsType())};

  // All the warps of a group name the same matrix.
  LinearMap groups = acc.layout.warps;
  std::fill_n(groups.columns.begin(), instruction.getWarpBits(), 0);
  auto locate = [&](mlir::Value operand, unsigned depthAxis,
                    const LinearMap &projection) {
    auto type = llvm::cast<SharedType>(operand.getType());
    return locatePanels(
        type,
        b.CreateInBoundsPtrAdd(
            getScalar(operand),
            apply(getPlainOffsets(type)(projection(groups)), getWarp())),
        depthAxis);
  };
  auto rhs = locate(op.getRhs(), 0, layout.getColumns());
  std::optional<decltype(rhs)> lhs;
  if (llvm::isa<SharedType>(op.getLhs().getType()))
    lhs.emplace(locate(op.getLhs(), 1, layout.getRows()));

  llvm::SmallVector<Index> starts = acc.getStarts(fragment);
  for (Index start : starts)
    product.accumulators.push_back(acc.get(start, fragment));
  for (Index k = 0; k < shape.k; k += fragments.shape.k)
    for (auto [position, start] : llvm::enumerate(starts)) {
      AsyncProduct::Step step{position};
      Index row = layout.getRows()(start) ^ k;
      if (lhs)
        step.lhs = (*lhs)(row);
      else
        step.lhsWords = pinLeftOperand(op, row, fragments.lhs.registers);
      step.rhs = rhs(layout.getColumns()(start) ^ (k * shape.n));
      product.steps.push_back(step);
    }
  return product;
}

/// Whether `op` can start together with the operation before it.
static bool joinsPrevious(mlir::Operation *op) {
  auto product = llvm::dyn_cast<MmaOp>(op);
  auto previous = llvm::dyn_cast_if_present<MmaOp>(op->getPrevNode());
  return product && previous && product.isAsync() && previous.isAsync() &&
         !product.getAcc().getDefiningOp<MmaOp>();
}

void Translator::translateAsyncMma(MmaOp op) {
  if (joinsPrevious(op))
    return;
  llvm::SmallVector<MmaOp> run = {op};
  while (joinsPrevious(run.back()->getNextNode()))
    run.push_back(llvm::cast<MmaOp>(run.back()->getNextNode()));
  Values sums = emitter.getAsync().emitProducts(
      llvm::map_to_vector<2>(run, [&](MmaOp one) { return describe(one); }));

  ValuesRef rest = sums;
  for (MmaOp product : run) {
    Registers acc(getLayout(product));
    LinearMap fragment = getFragment(product);
    for (Index start : acc.getStarts(fragment)) {
      acc.set(start, fragment, rest.take_front(fragment.getNumInputs()));
      rest = rest.drop_front(fragment.getNumInputs());
    }
    values[product] = acc.values;
  }
}

void Translator::translateMmaWait(MmaWaitOp op) {
  unflatten(op.getResults(),
            emitter.getAsync().emitWaitForProducts(
                op.getProduct() ? values.at(op.getProduct()) : Values(),
                op.getPending()));
}
