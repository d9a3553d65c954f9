// The inner loops of a blocked matrix product:
//
//     for each band of rows:               it stays in the first-level cache
//       for each panel:                    the sums stay in registers
//         for k: sums[row] += lhs[row, k] * panel[k]
//
// The tile sizes that the author chose are the outer levels of blocking.

#include "Packing.h"
#include "Prefetch.h"
#include "Product.h"
#include "Spans.h"
#include "Underflow.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tilec::tilecpu {

/// Sums that take no more than this stay in the second-level cache.
constexpr uint64_t cachedSumBytes = 128 << 10;

/// Bands of 6 and of 4 rows make up every even number from 4 on.
constexpr unsigned longBand = 6, shortBand = 4;

/// Rows that are packed band by band are fetched so many before their turn.
constexpr int64_t leadRows = 16;

namespace {
/// How the loop over k is cut up, in values of k.
struct Pace {
  uint64_t unrolled;
  /// Between prefetches. A burst of them stalls, so they are spread out.
  uint64_t interval;
};

class PackedProduct : Product {
public:
  explicit PackedProduct(const Product &product);
  void emit();

private:
  std::pair<Value *, Value *> countBands(Value *count) const;
  void emitBands();
  void testCorners();
  void findSpans(Span band);
  void emitPanels(Value *firstRow, unsigned height, Value *band);
  void emitBand(Value *panel, Value *firstRow, unsigned height, Value *band);
  void prefetchNextSums(const Access &sums);
  Values emitUpdate(Value *panel, ValuesRef rowNumbers, Value *k,
                    ValuesRef sums);

  Buffer rhs;
  Prefetcher prefetcher;
  /// The bits of a column's number within its panel, and of the panel's.
  BitRange lanes;
  BitRange panels;
  bool mayFlush = false;
  /// Whether each band looks for sums that are not wanted, and for zero terms.
  Value *skipsSums = nullptr;
  Value *skipsTerms = nullptr;
  /// What the band in hand works on.
  Span sumSpan;
  Span termSpan;
};
} // namespace

/// With 16 registers, one k is so little work that the loops' own instructions
/// would slow it. From four on, LLVM regroups integer sums and spills them.
static Pace getPace(unsigned registers) {
  return registers <= 16 ? Pace{2, 64} : Pace{1, 32};
}

/// The pieces of a `powerOfTwo` that cover `span`.
static Span divide(IRBuilderBase &b, Span span, uint64_t powerOfTwo) {
  Value *first = emitShift(b, span.first, -int(Log2_64(powerOfTwo)));
  return {first, emitDivideUp(b, span.end, powerOfTwo)};
}

PackedProduct::PackedProduct(const Product &product)
    : Product(product), rhs(*e.findBuffer(op.getPacked())), prefetcher(e),
      sumSpan{b.getInt64(0), columns}, termSpan{b.getInt64(0), depth} {
  BitRange all = getAxisBits(op).back();
  lanes = all.low(rhs.order.back().count);
  panels = all.above(lanes.count);
  if (PackOp pack = op.getJoinedPack())
    prefetcher.followClosely(pack.getSource(), getShape(op)[0] / leadRows);
  if (Value *isHit = e.hits.lookup(op.getPacked())) {
    int64_t bytes = getStoredBytes(op.getPacked());
    Value *slot = e.locate(rhs, Position(op.getPacked())).pointer;
    prefetcher.redirect(op.getPacked().getDefiningOp<PackOp>().getSource(),
                        isHit, b.CreatePtrAdd(slot, b.getInt64(bytes)), bytes);
  }
}

/// Adds the products for one `k`. Each sum is a vector as wide as the panel.
Values PackedProduct::emitUpdate(Value *panel, ValuesRef rowNumbers, Value *k,
                                 ValuesRef sums) {
  Position inPanel =
      Position(op.getPacked()).withLanes(lanes).with(panels, panel);
  Value *right = e.memory.load(
      e.locate(rhs, inPanel.with(getAxisBits(op.getPacked()).front(), k)));
  Values next;
  for (auto [row, sum] : zip_equal(rowNumbers, sums)) {
    Value *left =
        e.memory.load(e.locate(lhs, getPosition(op.getLhs(), row, k)));
    next.push_back(
        addProduct(spread(b, left, lanes.getLength()), right, sum, mayFlush));
  }
  return next;
}

/// Fetches the sums of the next panel. A band has too many rows for the
/// processor to see them coming.
void PackedProduct::prefetchNextSums(const Access &sums) {
  uint64_t bytes = getByteSize(sums.element);
  if (bytes * op.getType().getNumElements() <= cachedSumBytes)
    return;
  bytes *= sums.lanes;
  for (uint64_t line = 0; line < bytes; line += lineBytes)
    emitPrefetch(
        b, b.CreateConstGEP1_64(b.getInt8Ty(), sums.pointer, bytes + line));
}

/// `band` is null for the short ones at the end, which get less code.
void PackedProduct::emitBand(Value *panel, Value *firstRow, unsigned height,
                             Value *band) {
  Position inPanel = Position(op).withLanes(lanes).with(panels, panel);
  auto getPlace = [&](Value *row) {
    return inPanel.with(getAxisBits(op).front(), row);
  };
  Reader reader(e, /*isInside=*/false);
  Values rowNumbers;
  Values leftRows;
  Values sums;
  for (unsigned i : seq(height)) {
    Value *row =
        rowNumbers.emplace_back(b.CreateNSWAdd(firstRow, b.getInt64(i)));
    leftRows.push_back(op.getJoinedPack() ? b.getInt64(i) : row);
    sums.push_back(mayFlush ? getZero(lanes.getLength())
                            : reader.readVector(op.getAcc(), getPlace(row)));
    if (band)
      prefetchNextSums(e.locate(result, getPlace(row)));
  }

  uint64_t wholeDepth = getShape(op.getLhs())[1];
  Pace pace = getPace(e.target.getRegisters());
  uint64_t unrolled = band ? std::min(wholeDepth, pace.unrolled) : 1;
  auto emitSteps = [&](Value *first, Value *end, ValuesRef before) {
    return emitFor(
        b, first, end, b.getInt64(1), before, [&](Value *i, ValuesRef carried) {
          Values next(carried);
          for (uint64_t j : seq(unrolled))
            next =
                emitUpdate(panel, leftRows,
                           emitCombined(b, i, unrolled, b.getInt64(j)), next);
          return next;
        });
  };
  Span steps = divide(b, termSpan, unrolled);
  if (band && !prefetcher.isEmpty()) {
    uint64_t interval = std::min(wholeDepth, pace.interval);
    uint64_t parts = wholeDepth / interval;
    uint64_t bands = std::max<uint64_t>(
        1, cast<ConstantInt>(countBands(b.getInt64(getShape(op)[0])).first)
               ->getZExtValue());
    Value *length = b.getInt64(interval / unrolled);
    sums = emitFor(
        b, b.getInt64(0), emitDivideUp(b, depth, interval), b.getInt64(1), sums,
        [&](Value *part, ValuesRef before) {
          prefetcher.emitShare(
              emitCombined(b, emitCombined(b, band, panels.getLength(), panel),
                           parts, part),
              (bands << panels.count) * parts);
          Value *first = b.CreateNSWMul(part, length);
          Value *end = emitMin(b, b.CreateNSWAdd(first, length), steps.end);
          return emitSteps(skipsTerms ? emitMax(b, first, steps.first) : first,
                           end, before);
        });
  } else {
    sums = emitSteps(steps.first, steps.end, sums);
  }

  for (auto [row, sum] : zip_equal(rowNumbers, sums))
    e.memory.store(e.locate(result, getPlace(row)),
                   mayFlush
                       ? add(reader.readVector(op.getAcc(), getPlace(row)), sum)
                       : sum);
}

void PackedProduct::emitPanels(Value *firstRow, unsigned height, Value *band) {
  Span taken = divide(b, sumSpan, lanes.getLength());
  emitRepeat(b, b.CreateNSWSub(taken.end, taken.first), [&](Value *i) {
    emitBand(b.CreateNSWAdd(taken.first, i), firstRow, height, band);
  });
}

/// Most tiles of a triangle are full, and two elements each show that.
void PackedProduct::testCorners() {
  if (op.getWanted())
    skipsSums = hasBlankCorner(e, op.getWanted(), rows, columns);
  if (op.getSkipsZeros())
    skipsTerms =
        emitIf(
            b, hasBlankCorner(e, op.getLhs(), rows, depth),
            [&] { return Values{isFinite(e, op.getPacked(), depth, columns)}; },
            [&] { return Values{b.getFalse()}; })
            .front();
}

void PackedProduct::findSpans(Span band) {
  if (skipsSums || skipsTerms)
    band.end = emitMin(b, band.end, rows);
  if (skipsSums)
    sumSpan = findSpan(e, op.getWanted(), band, columns, skipsSums);
  if (skipsTerms)
    termSpan = findSpan(e, op.getLhs(), band, depth, skipsTerms);
}

/// How many bands of the usual height, and then of short ones, cover `count`
/// rows.
std::pair<Value *, Value *> PackedProduct::countBands(Value *count) const {
  if (op.getBand() != longBand)
    return {emitDivideUp(b, count, op.getBand()), b.getInt64(0)};
  // In pairs of rows: 3 * bands + 2 * shortBands.
  Value *pairs = emitDivideUp(b, count, 2), *three = b.getInt64(3);
  pairs = b.CreateSelect(b.CreateICmpEQ(pairs, b.getInt64(1)), b.getInt64(2),
                         pairs);
  Value *shortBands = b.CreateURem(b.CreateShl(pairs, 1), three);
  return {b.CreateUDiv(b.CreateSub(pairs, b.CreateShl(shortBands, 1)), three),
          shortBands};
}

void PackedProduct::emitBands() {
  unsigned height = op.getBand();
  testCorners();
  auto [bands, shortBands] = countBands(rows);
  emitRepeat(b, b.CreateNSWAdd(bands, shortBands), [&](Value *band) {
    Value *isUsual =
        height == longBand ? b.CreateICmpSLT(band, bands) : b.getTrue();
    Value *usual = b.CreateSelect(isUsual, band, bands);
    Value *first = emitCombined(b, b.CreateNSWSub(band, usual), shortBand,
                                b.CreateNSWMul(usual, b.getInt64(height)));
    Value *end =
        b.CreateNSWAdd(first, b.CreateSelect(isUsual, b.getInt64(height),
                                             b.getInt64(shortBand)));
    if (PackOp pack = op.getJoinedPack())
      emitPackRows(e, pack, first, end);
    SaveAndRestore allSums(sumSpan);
    SaveAndRestore allTerms(termSpan);
    findSpans({first, end});
    emitIf(
        b, isUsual,
        [&] {
          emitPanels(first, height, band);
          return Values();
        },
        [&] {
          emitPanels(first, shortBand, nullptr);
          return Values();
        });
  });
}

void PackedProduct::emit() {
  if (!op.hasBfloatPairs())
    return emitBands();
  Value *left = findFloor(e, op.getLhs(), rows, depth);
  emitIf(
      b, staysNormal(b, left, findFloor(e, op.getPacked(), depth, columns)),
      [&] {
        SaveAndRestore flushing(mayFlush, true);
        emitBands();
        return Values();
      },
      [&] {
        emitRepeat(b, rows, [&](Value *row) { emitPanels(row, 1, nullptr); });
        return Values();
      });
}

void emitPackedProduct(const Product &product) {
  PackedProduct(product).emit();
}

} // namespace tilec::tilecpu
