// Decides where the operands of each product wait for it.

#include "LayoutRewriter.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// The bytes of a thread's registers that an operand may keep through a loop.
constexpr uint64_t maxResidentRegisterBytes = 128;

struct LayoutRewriter::Operand {
  Value tile;
  unsigned depthAxis;
  /// As the instructions want all of it, and as they read one step of it.
  RegisterLayout whole;
  RegisterLayout step;
  /// For an asynchronous instruction, its extent along the other axis.
  int64_t asyncWidth = 0;
  /// Whether that can read it across k from shared memory.
  bool mayRunAcross = false;
  /// Whether its registers would go to tensor memory.
  bool isForTensorMemory = false;
};

static uint64_t getBytes(Value tile) {
  return getTileType(tile).getNumElements() *
         tile::getElementBytes(tile.getType());
}

/// Panels run the way the tile does in memory, so that a copy can fill them, if
/// the instruction can transpose such elements.
static LinearMap layOutPanels(Value tile, unsigned depthAxis, int64_t width,
                              bool mayRunAcross) {
  ArrayRef<int64_t> shape = getTileType(tile).getShape();
  unsigned elementBytes = tile::getElementBytes(tile.getType());
  RegisterLayout layout = getLayout(tile);
  LinearMap fastest = (layout.registers.take(1) + layout.lanes);
  std::array<Index, 2> steps = {Index(shape[1]), 1};
  auto first = std::ranges::find_first_of(fastest.columns, steps);
  bool runsAcross = first != fastest.columns.end() &&
                    *first != steps[depthAxis] && mayRunAcross &&
                    width * elementBytes >= Panels::minBytes;
  return Panels::along(shape, runsAcross ? 1 - depthAxis : depthAxis,
                       runsAcross ? width : shape[depthAxis], elementBytes)
      .getOffsets(elementBytes);
}

Value LayoutRewriter::share(OpBuilder &builder, Value tile,
                            const Operand &operand) {
  LinearMap offsets =
      operand.asyncWidth
          ? layOutPanels(tile, operand.depthAxis, operand.asyncWidth,
                         operand.mayRunAcross)
          : chooseSharedLayout(
                {getLayout(tile), target.has(Feature::StoreMatrix)},
                {operand.step, target.has(Feature::LoadMatrix)},
                tile::getElementBytes(tile.getType()));
  auto type = builder.getType<SharedType>(getTileType(tile), offsets);
  // Only from one product to the next is a tile worth keeping there.
  for (WriteOp earlier : lastWrites)
    if (earlier.getValue() == tile && earlier.getTarget().getType() == type &&
        earlier->getBlock() == builder.getInsertionBlock())
      return writes.emplace_back(earlier).getTarget();
  Value shared = AllocOp::create(builder, tile.getLoc(), type);
  writes.push_back(WriteOp::create(builder, tile.getLoc(), tile, shared));
  return shared;
}

/// Returns an operand that is already in the right threads, or one that does
/// not change in the loop around the product and can be prepared before it.
Value LayoutRewriter::placeEarly(const Operand &operand, tile::MmaOp product) {
  RegisterLayout natural = getNaturalLayout(operand.tile);
  bool fitsRegisters = !operand.asyncWidth || operand.depthAxis == 1;
  auto loop = product->getParentOfType<LoopLikeOpInterface>();
  bool isInvariant = loop && loop.isDefinedOutsideOfLoop(operand.tile);
  if (operand.isForTensorMemory)
    fitsRegisters &= !isInvariant && !kernel->hasAttr(sharedOperandsName) &&
                     operand.whole.lanes.size() != 0;
  if (fitsRegisters && isSameAcrossThreads(natural, operand.whole) &&
      !(isInvariant && kernel->hasAttr(sharedOperandsName)))
    return get(operand.tile, operand.whole);
  if (!isInvariant)
    return {};

  uint64_t elementBytes = tile::getElementBytes(operand.tile.getType());
  if (fitsRegisters && !kernel->hasAttr(sharedOperandsName) &&
      operand.whole.registers.getNumInputs() * elementBytes <=
          maxResidentRegisterBytes)
    return get(operand.tile, operand.whole);
  // The loop's earlier products have counted on their room.
  if (residentBytes + getBytes(operand.tile) >
      target.getBlockShared() -
          std::max<uint64_t>(target.getBlockShared() / 2, passingBytes))
    return {};
  residentBytes += getBytes(operand.tile);
  OpBuilder builder(loop);
  return share(builder, get(operand.tile, natural), operand);
}

/// The part `part` of `parts` along `axis`. Those bits must be registers.
static Value slice(OpBuilder &builder, Value tile, unsigned axis, unsigned part,
                   unsigned parts) {
  if (parts == 1)
    return tile;
  RankedTensorType whole = getTileType(tile);
  SmallVector<int64_t> shape(whole.getShape());
  shape[axis] /= parts;
  auto op = SliceOp::create(builder, tile.getLoc(), whole.clone(shape), tile,
                            axis, part);
  LinearMap source = getSourceMap(op),
            toPart = LinearMap::ofBits(whole.getNumElements() - 1);
  for (Index &column : toPart.columns)
    column = source.invert(column);
  op.getResult().setType(
      withLayout(op.getType(), getLayout(tile).transform(toPart)));
  return op;
}

void LayoutRewriter::rewriteProduct(tile::MmaOp product) {
  const ProductPlan &planned = plan.getProduct(product);
  auto [shape, instruction, accLayout, scaleLayouts] = planned;
  explainInstruction(product, instruction);
  lastWrites = std::exchange(writes, {});

  // Operands that would not fit in shared memory go through it in parts of k.
  uint64_t bytes = getBytes(product.getLhs()) + getBytes(product.getRhs());
  uint64_t room = target.getBlockShared() - residentBytes - minScratchBytes;
  unsigned parts = 1;
  for (; bytes > room * parts && scaleLayouts.empty() &&
         shape.k > getStepDepth(shape, instruction);
       parts *= 2)
    shape.k /= 2;

  std::array<Operand, 2> operands = {
      {{product.getLhs(), 1}, {product.getRhs(), 0}}};
  Type element = getElementTypeOrSelf(product.getLhs());
  if (!planned.isInTensorMemory()) {
    ProductLayout layout = getProductLayout(shape, instruction);
    int64_t step = getStepDepth(shape, instruction);
    operands[0].whole = layout.getLhs(accLayout, shape.k);
    operands[0].step = layout.getLhs(accLayout, step);
    operands[1].whole = layout.getRhs(accLayout, shape.k);
    operands[1].step = layout.getRhs(accLayout, step);
  } else if (auto rows = TensorLayout::ofRows(shape.m, shape.k,
                                              tile::getElementBytes(element),
                                              getBlockShape(kernel));
             rows && scaleLayouts.empty()) {
    operands[0].whole = rows->threads;
  }
  if (instruction && instruction.isAsync()) {
    operands[0].asyncWidth = instruction.getM();
    operands[1].asyncWidth =
        getInstructionWidth(instruction, accLayout, shape.n) >>
        product.getPaired();
    for (Operand &operand : operands) {
      operand.mayRunAcross = planned.transposes(element);
      operand.isForTensorMemory = planned.isInTensorMemory();
    }
  }
  std::array<Value, 2> early;
  for (auto [operand, placed] : llvm::zip(operands, early)) {
    placed = parts == 1 ? placeEarly(operand, product) : Value();
    if (placed)
      continue;
    Index depth =
        getAxisBits(getTileType(operand.tile).getShape(), operand.depthAxis);
    Index partBits = depth & ~LinearMap::ofBits(depth)(shape.k - 1);
    operand.tile =
        get(operand.tile,
            moveToRegisters(getNaturalLayout(operand.tile), partBits));
  }

  uint64_t passing = 0;
  for (auto [operand, placed] : llvm::zip(operands, early))
    passing += placed ? 0 : getBytes(operand.tile) / parts;
  passingBytes = std::min<uint64_t>(std::max(passingBytes, passing),
                                    target.getBlockShared());

  Value acc = get(product.getAcc(), accLayout);
  SmallVector<Value, 2> scales;
  for (auto [tile, layout] : llvm::zip(product.getScales(), scaleLayouts))
    scales.push_back(get(tile, layout));
  OpBuilder builder(product);
  for (unsigned part = 0; part < parts; ++part) {
    std::array<Value, 2> inputs = early;
    for (auto [operand, input] : llvm::zip(operands, inputs))
      if (!input)
        input =
            share(builder,
                  slice(builder, operand.tile, operand.depthAxis, part, parts),
                  operand);
    auto mma = MmaOp::create(builder, product.getLoc(), inputs[0], inputs[1],
                             acc, scales, instruction, product.getLhsUnsigned(),
                             product.getRhsUnsigned());
    acc = mma;
    auto buffers = llvm::filter_to_vector(
        inputs, [](Value input) { return isa<SharedType>(input.getType()); });
    if (mma.isAsync() && !mma.isInTensorMemory())
      acc = MmaWaitOp::create(builder, product.getLoc(), acc, buffers)
                .getResult(0);
  }
  setResults(product.getResult(), accLayout);
  replaced.emplace_back(product, acc);
}
