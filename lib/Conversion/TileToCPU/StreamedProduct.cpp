// A product of few rows uses each weight too seldom to pack it. Here the
// weights run along the columns. Eight vectors of them are read and widened
// into registers, and serve every row:
//
//     for each chunk of weights:
//       for each row: sums[row] += lhs[row] * chunk

#include "Nest.h"
#include "Product.h"

using namespace llvm;

namespace tilec::tilecpu {

namespace {
class StreamedProduct : Product {
public:
  explicit StreamedProduct(const Product &product);
  void emit();

private:
  Values readChunk(Value *first, Value *piece);

  mlir::Value weights;
  Nest nest;
  /// A chunk has `height` terms, each for `length` columns.
  unsigned length;
  unsigned height;
};
} // namespace

StreamedProduct::StreamedProduct(const Product &product)
    : Product(product), weights(op.getStreamed()), nest(e, weights),
      length(std::min<int64_t>(2L * registerLanes, getShape(weights)[1])),
      height(std::min<int64_t>(ProductOp::heldVectors * registerLanes / length,
                               getShape(weights)[0])) {}

/// The terms from `first` on, in the piece of the columns that has that number.
Values StreamedProduct::readChunk(Value *first, Value *piece) {
  BitRanges axes = getAxisBits(weights);
  BitRange lanes = axes[1].low(Log2_32(length));
  Position start = Position(weights).withLanes(lanes).with(
      axes[1].above(lanes.count), piece);
  auto read = [&](Reader &reader, Value *k) {
    return readWeights(reader, start.with(axes[0], b.CreateNSWAdd(first, k)));
  };
  auto locateTerm = [&](Value *k) {
    return locateScratch(b.CreateNSWMul(k, b.getInt64(length / registerLanes)),
                         length);
  };

  Value *pieces = emitShift(b, nest.getInteriorEnd(1), -int(lanes.count));
  pieces =
      b.CreateSelect(b.CreateICmpSLE(b.CreateNSWAdd(first, b.getInt64(height)),
                                     nest.getInteriorEnd(0)),
                     pieces, b.getInt64(0));
  return emitIf(
      b, nest.hasEdges() ? b.CreateICmpSLT(piece, pieces) : b.getTrue(),
      [&] {
        Reader reader(e, /*isInside=*/true);
        return Values(map_range(seq(height), [&](unsigned k) {
          return read(reader, b.getInt64(k));
        }));
      },
      [&] {
        // One copy of the code with masks is enough.
        emitRepeat(b, b.getInt64(height), [&](Value *k) {
          Reader reader(e, /*isInside=*/false);
          e.memory.store(locateTerm(k), read(reader, k));
        });
        return Values(map_range(seq(height), [&](unsigned k) {
          return e.memory.load(locateTerm(b.getInt64(k)));
        }));
      });
}

void StreamedProduct::emit() {
  startWithAccumulator();
  BitRanges axes = getAxisBits(op);
  BitRange lanes = axes[1].low(Log2_32(length));
  emitRepeat(b, emitDivideUp(b, depth, height), [&](Value *step) {
    Value *first = b.CreateNSWMul(step, b.getInt64(height));
    emitRepeat(b, emitDivideUp(b, columns, length), [&](Value *piece) {
      Values chunk = readChunk(first, piece);
      emitRepeat(b, rows, [&](Value *row) {
        Access place =
            e.locate(result, Position(op)
                                 .withLanes(lanes)
                                 .with(axes[0], row)
                                 .with(axes[1].above(lanes.count), piece));
        Value *sum = e.memory.load(place);
        for (auto [k, term] : enumerate(chunk)) {
          Value *factor = e.memory.load(
              e.locate(lhs, getPosition(op.getLhs(), row,
                                        b.CreateNSWAdd(first, b.getInt64(k)))));
          sum = addProduct(spread(b, factor, length), term, sum);
        }
        e.memory.store(place, sum);
      });
    });
  });
}

void emitStreamedProduct(const Product &product) {
  StreamedProduct(product).emit();
}

} // namespace tilec::tilecpu
