#include "Instructions.h"
#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileGPU/Pressure.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// One for each scheduler of a multiprocessor.
constexpr int64_t usualWarps = 4;

/// The elements of a tile that a thread should hold. Matrix instructions
/// need few other registers; kernels that only stream want many threads.
constexpr int64_t tensorElements = 128;
constexpr int64_t scalarProductElements = 64;
constexpr int64_t streamedElements = 32;

static ProductShape getShape(tile::MmaOp product) {
  ArrayRef<int64_t> acc = product.getType().getShape();
  return {acc[0], acc[1], product.getLhs().getType().getDimSize(1)};
}

/// For each row and each column.
static int64_t countScales(tile::MmaOp product) {
  return getTileType(product.getScales()[0]).getDimSize(1);
}

static bool takesScales(InstructionAttr instruction, tile::MmaOp product) {
  ScalesAttr scales = instruction.getScales();
  if (!scales || product.getScales().empty())
    return !scales && product.getScales().empty();
  // In tensor memory they come in whole words, and in groups of four columns.
  return scales.getType() == getElementTypeOrSelf(product.getScales()[0]) &&
         scales.getCount() * getShape(product).k ==
             countScales(product) * instruction.getK() &&
         (!instruction.getInTensorMemory() ||
          (countScales(product) >= 4 && getShape(product).n >= 128));
}

SmallVector<InstructionAttr>
tilegpu::findInstructions(tile::MmaOp product, Type lhs, Type rhs, Type acc) {
  ProductShape shape = getShape(product);
  SmallVector<InstructionAttr> fitting, padded;
  for (auto candidate :
       getTarget(product).getInstructions().getAsRange<InstructionAttr>()) {
    if (candidate.getLhsType() != lhs || candidate.getRhsType() != rhs ||
        candidate.getAccType() != acc || shape.k < candidate.getK() ||
        !takesScales(candidate, product))
      continue;
    bool hasRows = shape.m >= candidate.getM(),
         hasColumns = shape.n >= candidate.getN();
    if (hasRows && hasColumns)
      fitting.push_back(candidate);
    // An instruction for float32 is not fast enough to be worth filling.
    else if ((hasRows || hasColumns) && !candidate.isAsync() && !lhs.isF32() &&
             !candidate.getScales() &&
             (padded.empty() || candidate.getM() < padded[0].getM()))
      padded = {candidate};
  }
  return fitting.empty() ? padded : fitting;
}

SmallVector<InstructionAttr> tilegpu::getInstructions(tile::MmaOp product) {
  Type operand = getElementTypeOrSelf(product.getLhs());
  auto withSign = [&](bool isUnsigned) -> Type {
    return operand.isInteger() && product.getScales().empty()
               ? Builder(product).getIntegerType(8, !isUnsigned)
               : operand;
  };
  return findInstructions(product, withSign(product.getLhsUnsigned()),
                          withSign(product.getRhsUnsigned()),
                          getElementTypeOrSelf(product.getAcc()));
}

bool tilegpu::hasShortSums(tile::MmaOp product) {
  return !product.getFastAcc() &&
         llvm::any_of(getInstructions(product),
                      std::mem_fn(&InstructionAttr::getHasShortSums));
}

/// The products whose left operand is computed from `product` elementwise, in
/// branches too, or by adding other products to it.
static SmallVector<tile::MmaOp> getChained(tile::MmaOp product) {
  SmallVector<tile::MmaOp> chained;
  llvm::SetVector<Value> reached;
  reached.insert(product);
  for (size_t i = 0; i < reached.size(); ++i)
    for (OpOperand &use : reached[i].getUses()) {
      Operation *user = use.getOwner();
      if (user->hasTrait<OpTrait::Elementwise>())
        reached.insert(user->getResult(0));
      else if (isa<scf::YieldOp>(user) && isa<scf::IfOp>(user->getParentOp()))
        reached.insert(user->getParentOp()->getResult(use.getOperandNumber()));
      auto next = dyn_cast<tile::MmaOp>(user);
      if (next && &use == &next.getLhsMutable())
        chained.push_back(next);
      else if (next && &use == &next.getAccMutable())
        reached.insert(next);
    }
  return chained;
}

bool tilegpu::isInChain(tile::MmaOp product) {
  return !getChained(product).empty() ||
         llvm::any_of(product->getBlock()->getOps<tile::MmaOp>(),
                      [&](tile::MmaOp other) {
                        return llvm::is_contained(getChained(other), product);
                      });
}

static int64_t countWarps(tile::MmaOp product, int64_t lanes) {
  int64_t elements = product.getType().getNumElements();
  SmallVector<InstructionAttr> instructions = getInstructions(product);
  if (instructions.empty())
    return std::max(elements / (scalarProductElements * lanes),
                    std::min(elements / lanes, usualWarps));

  // Sums in tensor memory come to the registers one tile at a time.
  if (instructions.front().getInTensorMemory())
    return std::max(elements / (tensorElements * lanes), usualWarps);

  InstructionAttr smallest = instructions.back();
  int64_t parts = llvm::divideCeilSigned(getShape(product).m, smallest.getM()) *
                  llvm::divideCeilSigned(getShape(product).n, smallest.getN());
  // Chained accumulators are live together.
  if (hasShortSums(product))
    elements *= 2;
  for (tile::MmaOp next : getChained(product))
    elements += next.getType().getNumElements();
  // Without asynchronous copies, the next operands wait in registers too.
  int64_t each = getTarget(product).has(Feature::AsyncCopy)
                     ? tensorElements
                     : tensorElements * 3 / 4;
  return std::max(llvm::divideCeilSigned(elements, each * lanes),
                  std::min(parts, usualWarps));
}

unsigned tilegpu::countUsualWarps(tile::KernelOp kernel) {
  int64_t lanes = getTarget(kernel).getLanes();
  int64_t forProducts = 0, elements = 1, vectors = 1;
  kernel.walk([&](tile::MmaOp product) {
    forProducts =
        std::max({forProducts, countWarps(product, lanes), int64_t(1)});
  });
  kernel.walk([&](Operation *op) {
    for (Type type : op->getOperandTypes())
      if (auto tile = dyn_cast<RankedTensorType>(type))
        elements = std::max(elements, tile.getNumElements());
    // Too many threads for the narrowest tile of a size would shorten its
    // vectors.
    if (auto access = dyn_cast<tile::AccessOpInterface>(op)) {
      RankedTensorType tile = getTileType(access.getMovedTile());
      vectors =
          std::max(vectors, tile.getNumElements() *
                                std::min(tile::getElementBytes(tile), 2U) /
                                maxVectorBytes);
    }
  });

  int64_t warps =
      forProducts ? std::max(forProducts, elements / (tensorElements * lanes))
                  : std::max(std::min(vectors / lanes, usualWarps),
                             elements / (streamedElements * lanes));
  return llvm::bit_ceil(
      unsigned(std::clamp<int64_t>(warps, 1, maxThreads / lanes)));
}

LogicalResult tilegpu::requireSchedule(tile::KernelOp kernel) {
  if (!kernel.getNumWarps())
    return kernel.emitOpError("has no num_warps; run tilegpu-schedule first");
  return requireTarget(kernel);
}

BlockShape tilegpu::getBlockShape(tile::KernelOp kernel) {
  return {llvm::Log2_32(getTarget(kernel).getLanes()),
          llvm::Log2_32(*kernel.getNumWarps())};
}

/// An accumulator that is in flight cannot be spilled.
static bool canRunAsync(tile::MmaOp product, InstructionAttr instruction,
                        BlockShape block) {
  if (instruction.getInTensorMemory())
    return block.warpBits >= instruction.getWarpBits() &&
           block.getNumThreads() <= maxThreads / 2 &&
           TensorLayout::ofRows(getShape(product).m, getShape(product).n, 4,
                                block);
  constexpr int64_t spareRegisters = 32;
  int64_t registers =
      product.getType().getNumElements() / block.getNumThreads();
  return block.warpBits >= instruction.getWarpBits() &&
         registers + spareRegisters <=
             countRegistersPerThread(
                 product->getParentOfType<tile::KernelOp>());
}

ProductPlan tilegpu::planProduct(tile::MmaOp product, BlockShape block) {
  ProductPlan plan{getShape(product)};
  bool wantsWholeRows = isInChain(product);
  // wgmma, or the first instruction that leaves no warp idle, or the smallest.
  for (InstructionAttr candidate : getInstructions(product)) {
    if (candidate.isAsync() && !canRunAsync(product, candidate, block))
      continue;
    if (plan.instruction && candidate.getM() >= plan.instruction.getM())
      continue;
    plan.instruction = candidate;
    int64_t parts = plan.shape.m / candidate.getM() *
                    (wantsWholeRows ? 1 : plan.shape.n / candidate.getN());
    if (candidate.isAsync() ||
        parts >= int64_t(1) << (block.warpBits - candidate.getWarpBits()))
      break;
  }
  auto [m, n, k] = plan.shape;
  int64_t count = product.getScales().empty() ? 0 : countScales(product);
  if (plan.isInTensorMemory()) {
    plan.acc = TensorLayout::ofRows(m, n, 4, block)->threads;
    if (count)
      plan.scales = {
          TensorLayout::ofScales(m, count, /*isLeft=*/true, block).threads,
          TensorLayout::ofScales(n, count, /*isLeft=*/false, block).threads};
    return plan;
  }

  // A wide instruction reads the least from shared memory.
  wantsWholeRows |= plan.instruction && plan.instruction.isAsync();
  plan.acc = getProductLayout(plan.shape, plan.instruction)
                 .chooseAccumulator(block, wantsWholeRows);
  if (count && plan.instruction) {
    ProductLayout layout = getScalesLayout(plan.shape, count, plan.instruction);
    plan.scales = {layout.getLhs(plan.acc, count),
                   layout.getRhs(plan.acc, count)};
  }
  return plan;
}

bool ProductPlan::transposes(Type element) const {
  bool isPacked = !scales.empty() && element.isInteger();
  return tile::getElementBytes(element) == 2 ||
         (tile::getElementBytes(element) == 1 && isInTensorMemory() &&
          !isPacked);
}

bool tilegpu::canBeAsync(tile::MmaOp product) {
  return llvm::any_of(getInstructions(product),
                      std::mem_fn(&InstructionAttr::isAsync));
}

bool tilegpu::hasTensorMemory(TargetAttr target) {
  return llvm::any_of(target.getInstructions().getAsRange<InstructionAttr>(),
                      std::mem_fn(&InstructionAttr::getInTensorMemory));
}

void tilegpu::explainInstruction(tile::MmaOp product,
                                 InstructionAttr instruction) {
  if (canBeAsync(product) && !instruction.isAsync())
    return tile::missed(product,
                        "This product does not use " +
                            nameFastest(getTarget(product)) +
                            " because its accumulator does not fit in the "
                            "registers of 4 warps or more. Use smaller tiles.");
  auto all = getTarget(product).getInstructions().getAsRange<InstructionAttr>();
  // With fewer rows still, reading the operands is what takes the time.
  if (instruction && !instruction.isAsync() &&
      llvm::any_of(all, [&](InstructionAttr each) {
        return each.isAsync() && each.getM() == 64 &&
               getShape(product).m == 32 && !canBeAsync(product);
      }))
    tile::missed(product, "This product does not use " +
                              nameFastest(getTarget(product)) +
                              " because that needs 64 rows.");
  if (instruction)
    return;
  Type element = getElementTypeOrSelf(product.getLhs());
  bool hasType =
      element.isInteger() || llvm::any_of(all, [&](InstructionAttr each) {
        return each.getLhsType() == element;
      });
  tile::missed(
      product,
      Twine("This product is made of scalar multiply-adds because ") +
          (hasType
               ? "its tiles are too small for a tensor instruction. Make k at "
                 "least 32, and one other side at least 16."
               : "no tensor instruction takes its dtype. Convert the operands "
                 "to tfloat32, float16 or bfloat16, if they can bear it."));
}
