// `tile.mma`, as the inner loops of a blocked matrix product:
//
//     pack lhs by rows, and rhs in panels a few registers wide
//     for each panel:                      it stays in the first-level cache
//       for each band of rows:             its sums stay in registers
//         for k: sums[row] += lhs[row, k] * panel[k]
//
// The tile sizes that the author chose are the outer levels of blocking.

#include "Loops.h"
#include "Prefetch.h"
#include "Reader.h"

using namespace llvm;

namespace tilec::cpu {

/// More rows than this gain nothing: eight sums already cover the latency of
/// two multiply-add units.
constexpr unsigned maxBandRows = 8;

namespace {
/// How the loop over k is cut up, in values of k.
struct Pace {
  uint64_t unrolled;
  /// Between prefetches. A burst of them stalls, so they are spread out.
  uint64_t interval;
};
} // namespace

/// With 16 registers, one k is so little work that the loops' own instructions
/// would slow it.
static Pace getPace(unsigned registers) {
  return registers <= 16 ? Pace{4, 64} : Pace{1, 16};
}

/// Sums that take no more than this stay in the second-level cache.
constexpr uint64_t cachedSumBytes = 128 << 10;

namespace {
class ProductEmitter {
public:
  ProductEmitter(Emission &e, tile::MmaOp op);
  void emit();

  /// The left or right operand, in a buffer that lasts until `last`.
  Buffer pack(mlir::OpOperand &operand, Arena::Time last);

private:
  void emitBand(const Prefetcher &prefetcher, Value *panel, Value *band,
                unsigned rows);
  void prefetchNextBand(const Access &sums);
  Values emitUpdate(Value *panel, ValuesRef rows, Value *k, ValuesRef sums);
  Value *convert(Value *value, Type *to, bool isUnsigned = false);

  /// `major * size + minor`, for counters.
  Value *combine(Value *major, uint64_t size, Value *minor) {
    return b.CreateNSWAdd(b.CreateNSWMul(major, b.getInt64(size)), minor);
  }
  Values repeat(uint64_t count, ValuesRef initial,
                function_ref<Values(Value *, ValuesRef)> body) {
    return emitFor(b, b.getInt64(0), b.getInt64(count), b.getInt64(1), initial,
                   body);
  }

  Emission &e;
  IRBuilderBase &b;
  tile::MmaOp op;
  /// The type that sums are held in, and operands are packed in.
  Type *element;
  /// The bits of a column's number within its panel, and of the panel's.
  BitRange lanes;
  BitRange panels;
  unsigned bandRows;
  /// Not counting a last, shorter one.
  uint64_t bands;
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
  unsigned rows = op.getType().getDimSize(0);
  bandRows =
      std::min({(e.unit.registers - width - 2) / width, maxBandRows, rows});
  bands = rows / bandRows;
}

Value *ProductEmitter::convert(Value *value, Type *to, bool isUnsigned) {
  if (element->isFloatingPointTy())
    return e.elements.emitFloatCast(value, to);
  return b.CreateIntCast(value, value->getType()->getWithNewType(to),
                         !isUnsigned);
}

Buffer ProductEmitter::pack(mlir::OpOperand &operand, Arena::Time last) {
  if (auto found = e.packed.find(&operand); found != e.packed.end())
    return found->second;
  mlir::Value tile = operand.get();
  bool isRight = &operand == &op.getRhsMutable();
  bool isUnsigned = isRight ? op.getRhsUnsigned() : op.getLhsUnsigned();
  bool isByRows = !isRight || panels.count == 0;
  const Buffer *stored = e.findBuffer(tile);
  if (stored && stored->element == element && isByRows)
    return *stored;
  Buffer packed = e.allocate(tile, last, element);
  if (!isByRows)
    packed.order = {panels, getAxisBits(tile).front(), lanes};
  emitFill(e, tile, packed, [&](Value *value) {
    return convert(e.elements.emitDecode(value, tile.getType()), element,
                   isUnsigned);
  });
  return packed;
}

/// Adds the products for one `k`. Each sum is a vector as wide as the panel.
Values ProductEmitter::emitUpdate(Value *panel, ValuesRef rows, Value *k,
                                  ValuesRef sums) {
  Position inPanel = Position(op.getRhs()).withLanes(lanes).with(panels, panel);
  Value *right = e.memory.load(
      e.locate(rhs, inPanel.with(getAxisBits(op.getRhs()).front(), k)));
  BitRanges axes = getAxisBits(op.getLhs());
  Values next;
  for (auto [row, sum] : zip_equal(rows, sums)) {
    Position at = Position(op.getLhs()).with(axes[0], row).with(axes[1], k);
    Value *left =
        spread(b, e.memory.load(e.locate(lhs, at)), 1U << lanes.count);
    next.push_back(element->isIntegerTy()
                       ? b.CreateAdd(b.CreateMul(left, right), sum)
                       : b.CreateFMA(left, right, sum));
  }
  return next;
}

/// Fetches the sums that are one band below `sums`. They are a row of the tile
/// apart, so the processor does not see them coming.
void ProductEmitter::prefetchNextBand(const Access &sums) {
  uint64_t bytes = getByteSize(sums.element);
  if (bytes * op.getType().getNumElements() <= cachedSumBytes)
    return;
  uint64_t below = bytes * bandRows * op.getType().getDimSize(1);
  for (uint64_t line = 0; line < bytes * sums.lanes; line += lineBytes)
    emitPrefetch(
        b, b.CreateConstGEP1_64(b.getInt8Ty(), sums.pointer, below + line));
}

void ProductEmitter::emitBand(const Prefetcher &prefetcher, Value *panel,
                              Value *band, unsigned rows) {
  Position inPanel = Position(op).withLanes(lanes).with(panels, panel);
  auto getPlace = [&](Value *row) {
    return inPanel.with(getAxisBits(op).front(), row);
  };
  Reader reader(e, /*isWhole=*/false);
  Values rowNumbers;
  Values sums;
  for (unsigned i : seq(rows)) {
    Value *row = combine(band, bandRows, b.getInt64(i));
    rowNumbers.push_back(row);
    sums.push_back(
        convert(reader.readVector(op.getAcc(), getPlace(row)), element));
  }

  if (rows == bandRows)
    for (Value *row : rowNumbers)
      prefetchNextBand(e.locate(result, getPlace(row)));

  uint64_t depth = op.getRhs().getType().getDimSize(0);
  Pace pace = getPace(e.unit.registers);
  bool prefetches = !prefetcher.isEmpty() && rows == bandRows;
  uint64_t interval = prefetches ? std::min(depth, pace.interval) : depth;
  uint64_t unrolled = rows == bandRows ? std::min(interval, pace.unrolled) : 1;
  uint64_t parts = depth / interval;
  auto emitPart = [&](Value *part, ValuesRef before) {
    if (prefetches)
      prefetcher.emitShare(combine(combine(panel, bands, band), parts, part),
                           (bands << panels.count) * parts);
    return repeat(
        interval / unrolled, before, [&](Value *i, ValuesRef carried) {
          Values next(carried);
          for (uint64_t j : seq(unrolled))
            next = emitUpdate(
                panel, rowNumbers,
                combine(part, interval, combine(i, unrolled, b.getInt64(j))),
                next);
          return next;
        });
  };
  sums = prefetches ? repeat(parts, sums, emitPart)
                    : emitPart(b.getInt64(0), sums);

  for (auto [row, sum] : zip_equal(rowNumbers, sums))
    e.memory.store(e.locate(result, getPlace(row)),
                   convert(sum, result.element));
}

void ProductEmitter::emit() {
  Prefetcher prefetcher(e, {op.getLhs(), op.getRhs()});
  lhs = pack(op.getLhsMutable(), e.now);
  rhs = pack(op.getRhsMutable(), e.now);

  SmallVector<FusionPlan::Input> inputs = e.plan.getInputs(op.getAcc());
  for (FusionPlan::Input input : e.plan.getInputs({op.getLhs(), op.getRhs()}))
    inputs.push_back({input.tile, /*isAligned=*/false});
  result = e.allocateResult(op, inputs);

  emitLoopNest(b, Position(op), panels, [&](const Position &at) {
    Value *panel = at.getStart(b, panels);
    repeat(bands, {}, [&](Value *band, ValuesRef) {
      emitBand(prefetcher, panel, band, bandRows);
      return Values();
    });
    if (unsigned lastRows = op.getType().getDimSize(0) % bandRows)
      emitBand(prefetcher, panel, b.getInt64(bands), lastRows);
  });
  e.buffers[op] = result;
}

void emitProduct(Emission &e, tile::MmaOp op) { ProductEmitter(e, op).emit(); }

void packInvariants(Emission &e, mlir::Operation *loop) {
  loop->walk([&](tile::MmaOp op) {
    for (mlir::OpOperand *operand :
         {&op.getLhsMutable(), &op.getRhsMutable()}) {
      if (loop->isAncestor(operand->get().getParentRegion()->getParentOp()))
        continue;
      Buffer buffer =
          ProductEmitter(e, op).pack(*operand, e.plan.getEndTime(loop));
      e.packed[operand] = std::move(buffer);
    }
  });
}

} // namespace tilec::cpu
