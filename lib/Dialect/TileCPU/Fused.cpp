#include "tilec/Dialect/TileCPU/Fused.h"

#include "tilec/Dialect/Tile/FloatOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace tilec::tilecpu {

Operation *getFusedOp(Value value) {
  Operation *op = value.getDefiningOp();
  return op && isTile(value) && op->getNumRegions() == 0 &&
                 !isa<tile::MmaOp, tile::AtomicOp, BufferOp, PackOp, ProductOp>(
                     op)
             ? op
             : nullptr;
}

bool isView(Operation *op) {
  return isa<tile::ReshapeOp, tile::PermuteOp, tile::BroadcastOp,
             tile::ExtractOp, TrimOp>(op);
}

bool isSlowOperation(Operation *op) {
  using namespace arith;
  return isa<DivFOp, RemFOp, DivSIOp, RemSIOp, FloorDivSIOp, CeilDivSIOp,
             tile::RoundedOp>(op) ||
         (isa<math::MathDialect>(op->getDialect()) &&
          !isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::CopySignOp,
               math::FloorOp, math::FmaOp, math::IsNaNOp, math::RoundOp,
               math::RoundEvenOp, math::TruncOp>(op));
}

bool isRepetition(Value tile) {
  while (isa_and_present<tile::ReshapeOp, tile::PermuteOp>(getFusedOp(tile)))
    tile = tile.getDefiningOp()->getOperand(0);
  return !isTile(tile) ||
         isa_and_present<tile::BroadcastOp, tile::SplatOp, arith::ConstantOp>(
             tile.getDefiningOp());
}

Value skipTrim(Value tile) {
  auto trim = tile.getDefiningOp<TrimOp>();
  return trim ? trim.getSource() : tile;
}

Value findStored(Value tile) {
  while (isa_and_present<tile::ReshapeOp, TrimOp>(tile.getDefiningOp()))
    tile = tile.getDefiningOp()->getOperand(0);
  return getFusedOp(tile) ? Value() : tile;
}

int64_t getStoredBytes(Value tile) {
  int64_t elements = getAllBits(tile).getLength();
  if (auto pack = tile.getDefiningOp<PackOp>();
      pack && pack->hasAttr(joinedName))
    elements = ProductOp::mostRowsAtOnce * getShape(tile)[1];
  return elements * tile::getElementBytes(getElementTypeOrSelf(tile));
}

SmallVector<Input> getInputs(ValueRange tiles) {
  SmallVector<Input> inputs, pending;
  for (Value tile : tiles)
    pending.push_back({tile, true});
  llvm::SmallDenseSet<std::pair<Value, unsigned>, 16> seen;
  while (!pending.empty()) {
    Input next = pending.pop_back_val();
    if (!isTile(next.tile) || !seen.insert({next.tile, next.isAligned}).second)
      continue;
    Operation *op = getFusedOp(next.tile);
    if (!op || isa<tile::LoadOp, tile::GatherOp>(op))
      inputs.push_back(next);
    if (!op)
      continue;
    for (Value operand : op->getOperands())
      pending.push_back({operand, next.isAligned && !movesElements(op)});
  }
  return inputs;
}

bool isSlow(Value tile) {
  llvm::SmallSetVector<Value, 16> reached;
  reached.insert(tile);
  unsigned operations = 0;
  for (size_t i = 0; i < reached.size() && operations < slowOperation; ++i) {
    Operation *op = getFusedOp(reached[i]);
    if (!op || isRepetition(reached[i]))
      continue;
    if (isSlowOperation(op) || isa<tile::GatherOp>(op))
      return true;
    if (auto load = dyn_cast<tile::LoadOp>(op);
        load && getUnitStrideBits(load, load.getArray()).count == 0)
      return true;
    operations += !isView(op);
    reached.insert_range(op->getOperands());
  }
  return operations >= slowOperation;
}

static bool isPolynomial(Operation *op) {
  using enum tile::FloatFunction;
  if (auto rounded = dyn_cast<tile::RoundedOp>(op))
    return llvm::is_contained({Exp, Exp2, Tanh}, rounded.getFunction());
  return isa<math::MathDialect>(op->getDialect()) && isSlowOperation(op) &&
         !isa<math::SqrtOp, math::RsqrtOp>(op);
}

bool isLongChain(Value tile) {
  constexpr unsigned mostOperations = 48;
  llvm::SmallSetVector<Value, 16> reached;
  reached.insert(tile);
  unsigned polynomials = 0;
  for (size_t i = 0; i < reached.size(); ++i) {
    Operation *op = getFusedOp(reached[i]);
    if (!op || isRepetition(reached[i]))
      continue;
    if (isa<tile::GatherOp>(op) || i > mostOperations)
      return false;
    // A vector of float64 already takes two registers.
    polynomials +=
        isPolynomial(op) && !getElementTypeOrSelf(reached[i]).isF64();
    reached.insert_range(op->getOperands());
  }
  return polynomials == 1 || polynomials == 2;
}

/// Where the lowest bits of `source` are in the result of `permute`.
static BitRange permuteBits(tile::PermuteOp permute, BitRange source) {
  BitRanges from = getAxisBits(permute.getSource());
  BitRanges to = getAxisBits(permute.getResult());
  for (auto [bits, axis] : llvm::zip_equal(to, permute.getAxes()))
    if (from[axis].contains(source.first))
      return bits.above(source.first - from[axis].first).low(source.count);
  return {};
}

/// What is left of `source` in the result of `group`.
static BitRange groupBits(GroupOp group, BitRange source) {
  BitRange dropped = getMemberBits(group);
  for (unsigned i = 0; i < dropped.count; ++i)
    source = {source.first - (source.first > dropped.first),
              source.count - source.contains(dropped.first)};
  return source;
}

BitRange getContiguousBits(Value tile, bool seesThroughArithmetic) {
  SmallVector<Operation *> chain;
  Operation *op = getFusedOp(tile);
  for (; op && chain.size() <= maxFusedDepth; op = getFusedOp(tile)) {
    auto source = llvm::find_if_not(op->getOperands(), isRepetition);
    if (source == op->operand_end() ||
        !(isa<tile::ReshapeOp, tile::PermuteOp, TrimOp>(op) ||
          (seesThroughArithmetic && (op->hasTrait<OpTrait::Elementwise>() ||
                                     isa<GroupOp, LookupOp>(op)))))
      break;
    chain.push_back(op);
    tile = *source;
  }

  BitRange bits;
  if (auto load = dyn_cast_if_present<tile::LoadOp>(op))
    bits = getUnitStrideBits(tile, load.getArray());
  if (bits.count == 0)
    bits = isa_and_present<InterleaveOp>(op) ? getAllBits(tile)
                                             : getInnermostBits(tile);
  for (Operation *step : llvm::reverse(chain))
    if (auto permute = dyn_cast<tile::PermuteOp>(step))
      bits = permuteBits(permute, bits);
    else if (auto group = dyn_cast<GroupOp>(step))
      bits = groupBits(group, bits);
    else if (bits.first == 0)
      bits = getInnermostBits(step->getResult(0));
  return bits;
}

bool runsAlongColumns(ProductOp op, Value weights) {
  return getContiguousBits(weights).first == 0 &&
         getShape(weights)[1] * op.getType().getElementTypeBitWidth() >=
             getTarget(op).getBits();
}

bool isPackableByRows(ProductOp op) {
  auto pack = op.getLhs().getDefiningOp<PackOp>();
  // Searches for subnormals and for zeros begin before the first band.
  return pack && op.getPacked() && !op.hasBfloatPairs() &&
         !op.getSkipsZeros() && pack.getPanel() == getShape(pack)[1] &&
         getContiguousBits(pack.getSource()).first == 0 &&
         getAxisBits(pack)[1].count > getTarget(op).getLaneBits() &&
         getShape(pack)[0] > ProductOp::mostRowsAtOnce;
}

Operation *getPlainCombiner(tile::ReduceOp op) {
  using namespace arith;
  Block &body = op.getCombiner().front();
  Operation *first = &body.front();
  bool isPlain =
      body.getNumArguments() == 2 && first->getNumOperands() == 2 &&
      first->getOperand(0) != first->getOperand(1) &&
      body.back().getOperand(0).getDefiningOp() == first &&
      isa<AddFOp, MulFOp, MaxNumFOp, MinNumFOp, MaximumFOp, MinimumFOp, AddIOp,
          MulIOp, MaxSIOp, MinSIOp, MaxUIOp, MinUIOp, AndIOp, OrIOp, XOrIOp>(
          first);
  return isPlain ? first : nullptr;
}

Operation *getHost(Operation *op) {
  while (op && op->hasAttr(joinedName))
    do
      op = op->getNextNode();
    while (op && op->getNumRegions() == 0 &&
           (isa<PrefetchOp>(op) || isMemoryEffectFree(op)));
  return op;
}

} // namespace tilec::tilecpu
