// `tile.mma`, as the inner loops of a blocked matrix product:
//
//     pack lhs by rows, and rhs in panels a few registers wide
//     for each panel:                      it stays in the first-level cache
//       for each band of rows:             its sums stay in registers
//         for k: sums[row] += lhs[row, k] * panel[k]
//
// The tile sizes that the author chose are the outer levels of blocking.

#include "Loops.h"
#include "Reader.h"

using namespace llvm;

namespace tilec::cpu {

/// More rows than this gain nothing: eight sums already cover the latency of
/// two multiply-add units.
constexpr unsigned maxBandRows = 8;

namespace {
class ProductEmitter {
public:
  ProductEmitter(Emission &e, tile::MmaOp op);
  void emit();

private:
  Buffer pack(mlir::Value tile, bool isUnsigned, const BitRanges &order);
  void emitBand(Value *panel, Value *firstRow, unsigned rows);
  Value *multiplyAdd(Value *x, Value *y, Value *sum);
  Value *convert(Value *value, Type *to, bool isUnsigned = false);

  Emission &e;
  IRBuilderBase &b;
  tile::MmaOp op;
  /// The type that sums are held in, and operands are packed in.
  Type *element;
  /// The bits of a column's number within its panel, and of the panel's.
  BitRange lanes;
  BitRange panels;
  unsigned bandRows;
  Buffer lhs, rhs, result;
};
} // namespace

ProductEmitter::ProductEmitter(Emission &e, tile::MmaOp op)
    : e(e), b(e.b), op(op), element(e.elements.getType(op.getType())) {
  if (element->isHalfTy())
    element = b.getFloatTy();
  unsigned registerLanes = e.unit.registerBits / element->getScalarSizeInBits();
  BitRange columns = getAxisBits(op).back();
  lanes = columns.low(Log2_32(registerLanes * e.unit.registers / 8));
  panels = columns.above(lanes.count);

  // Beside the sums, registers hold a row of the panel and two broadcasts.
  unsigned width = divideCeil(1U << lanes.count, registerLanes);
  bandRows = std::min((e.unit.registers - width - 2) / width, maxBandRows);
}

Value *ProductEmitter::convert(Value *value, Type *to, bool isUnsigned) {
  if (element->isFloatingPointTy())
    return e.elements.emitFloatCast(value, to);
  return b.CreateIntCast(value, value->getType()->getWithNewType(to),
                         !isUnsigned);
}

/// `order` is empty for rows, which a stored tile may be in already.
Buffer ProductEmitter::pack(mlir::Value tile, bool isUnsigned,
                            const BitRanges &order) {
  const Buffer *stored = e.findBuffer(tile);
  if (stored && stored->element == element && order.empty())
    return *stored;
  Buffer packed = e.allocate(tile, op, e.plan.getTime(op), element);
  if (!order.empty())
    packed.order = order;
  emitFill(e, tile, packed,
           [&](Value *value) { return convert(value, element, isUnsigned); });
  return packed;
}

Value *ProductEmitter::multiplyAdd(Value *x, Value *y, Value *sum) {
  if (element->isIntegerTy())
    return b.CreateAdd(b.CreateMul(x, y), sum);
  return b.CreateIntrinsic(Intrinsic::fma, sum->getType(), {x, y, sum});
}

void ProductEmitter::emitBand(Value *panel, Value *firstRow, unsigned rows) {
  BitRanges lhsAxes = getAxisBits(op.getLhs());
  BitRange rhsDepth = getAxisBits(op.getRhs()).front();
  auto inPanel = [&](mlir::Value tile) {
    return Position(tile).withLanes(lanes).with(panels, panel);
  };

  Reader reader(e, /*isWhole=*/false);
  Values rowNumbers;
  SmallVector<Position, maxBandRows> places;
  Values sums;
  for (unsigned row : seq(rows)) {
    rowNumbers.push_back(
        b.CreateAdd(firstRow, b.getInt64(row), "", true, true));
    places.push_back(
        inPanel(op).with(getAxisBits(op).front(), rowNumbers.back()));
    sums.push_back(
        convert(reader.readVector(op.getAcc(), places.back()), element));
  }

  sums = emitFor(
      b, b.getInt64(0), b.getInt64(op.getRhs().getType().getDimSize(0)),
      b.getInt64(1), sums, [&](Value *k, ValuesRef carried) {
        Value *right = e.memory.load(
            e.locate(rhs, inPanel(op.getRhs()).with(rhsDepth, k)));
        Values next;
        for (auto [row, sum] : zip_equal(rowNumbers, carried)) {
          Position at =
              Position(op.getLhs()).with(lhsAxes[0], row).with(lhsAxes[1], k);
          Value *left = e.memory.load(e.locate(lhs, at));
          next.push_back(
              multiplyAdd(spread(b, left, 1U << lanes.count), right, sum));
        }
        return next;
      });

  for (auto [place, sum] : zip_equal(places, sums))
    e.memory.store(e.locate(result, place), convert(sum, result.element));
}

void ProductEmitter::emit() {
  BitRanges panelOrder;
  if (panels.count != 0)
    panelOrder = {panels, getAxisBits(op.getRhs()).front(), lanes};
  lhs = pack(op.getLhs(), op.getLhsUnsigned(), {});
  rhs = pack(op.getRhs(), op.getRhsUnsigned(), panelOrder);

  SmallVector<FusionPlan::Input> inputs = e.plan.getInputs(op.getAcc());
  for (FusionPlan::Input input : e.plan.getInputs({op.getLhs(), op.getRhs()}))
    inputs.push_back({input.tile, /*isAligned=*/false});
  result = e.allocateResult(op, inputs);

  int64_t rows = op.getType().getDimSize(0);
  int64_t lastRows = rows % bandRows;
  emitLoopNest(b, Position(op), panels, [&](const Position &at) {
    Value *panel = at.getStart(b, panels);
    emitFor(b, b.getInt64(0), b.getInt64(rows - lastRows), b.getInt64(bandRows),
            {}, [&](Value *firstRow, ValuesRef) {
              emitBand(panel, firstRow, bandRows);
              return Values();
            });
    if (lastRows != 0)
      emitBand(panel, b.getInt64(rows - lastRows), lastRows);
  });
  e.buffers[op] = result;
}

void emitProduct(Emission &e, tile::MmaOp op) { ProductEmitter(e, op).emit(); }

} // namespace tilec::cpu
