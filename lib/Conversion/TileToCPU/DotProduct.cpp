// A product of few rows, whose weights run along the terms. Each sum is a
// vector in a register, and its lanes are added up at the end:
//
//     for each four columns:
//       for each piece of the terms:
//         stage the weights:               widened, in the first-level cache
//         for each band of rows:
//           for k: sums[row, column] += lhs[row, k] * weights[k, column]
//
// A single band takes its weights straight from their array.

#include "Addressing.h"
#include "Nest.h"
#include "Prefetch.h"
#include "Product.h"
#include "Underflow.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tilec::tilecpu {

/// Weights are prefetched so many bytes of them before they are read.
constexpr int64_t leadBytes = 4096;

/// A group with more than this does not stay in the first-level cache, so each
/// of its columns is prefetched only `nearBytes` ahead.
constexpr int64_t cachedGroupBytes = 32 << 10, nearBytes = 512;

namespace {
class DotProduct : Product {
public:
  explicit DotProduct(const Product &product);
  ~DotProduct() { e.prefetches = std::move(distances); }
  DotProduct(const DotProduct &) = delete;
  DotProduct &operator=(const DotProduct &) = delete;

  void emit();

private:
  /// Some columns' weights, from vector `first` up to `end` of each.
  struct Piece {
    Value *group;
    Value *first;
    Value *end;
  };

  /// For a turn and a step in it, each column's weights for that step, and
  /// perhaps for the next ones.
  using ReadColumns = function_ref<SmallVector<Values>(Value *, unsigned)>;

  Position getPlace(Value *column, Value *vector) const;
  Values readVectors(Reader &reader, const Position &first) const;
  int64_t getBytesPerVector(mlir::Value load) const;
  Value *getColumn(const Piece &piece, Value *i) const {
    return emitCombined(b, piece.group, width, i);
  }
  Access locateStaged(const Piece &piece, Value *i, Value *vector) const;
  void prefetch(const Piece &piece, Value *vector, Value *turn, unsigned turns);
  void emitBand(const Piece &piece, Value *firstRow, unsigned height,
                bool mayFlush, unsigned steps, ReadColumns readColumns);
  void emitDirect(const Piece &piece, bool mayFlush);
  Value *addUpLanes(Values vectors) const;
  Value *stage(const Piece &piece, Value *inside);
  void emitStaged(const Piece &piece, Value *inside, Value *leftFloor);

  mlir::Value weights;
  Nest nest;
  /// How far each load's next tile is. No reader prefetches meanwhile.
  MapVector<mlir::Value, Value *> distances;
  /// The columns of a group; the most vectors of a piece; the rows of a band.
  unsigned width;
  unsigned length;
  unsigned band;
  /// Whether there may be more rows than one band has.
  bool isTall;
  /// The vectors of each column that one turn takes straight from the array.
  unsigned unrolled = 1;
  /// The bits that count those of them that are read as one.
  unsigned readBits = 0;
  /// How many of a group's columns one such loop takes.
  unsigned directWidth = width;
};
} // namespace

/// The table that has every value of `tile`; or null.
static mlir::Value findTable(mlir::Value tile) {
  while (isa_and_present<GroupOp, tile::PermuteOp, tile::ReshapeOp>(
      getFusedOp(tile)))
    tile = tile.getDefiningOp()->getOperand(0);
  auto lookup = tile.getDefiningOp<LookupOp>();
  return lookup ? mlir::Value(lookup.getTable()) : nullptr;
}

DotProduct::DotProduct(const Product &product)
    : Product(product), weights(op.getStreamed()), nest(e, weights),
      distances(std::exchange(e.prefetches, {})),
      width(std::min<int64_t>(ProductOp::stagedColumns, getShape(weights)[1])),
      length(std::min<int64_t>(ProductOp::stagedVectors,
                               getShape(weights)[0] / registerLanes)),
      band(std::min(op.getStreamedRows(), e.target.getRegisters() / 8)),
      isTall(op.getStreamedRows() > band) {
  int64_t widest = nest.getLoads().empty() ? lineBytes : 1;
  for (const auto &[load, map] : nest.getLoads())
    widest = std::max(widest, getBytesPerVector(load));
  // A line of narrow weights has the work of several vectors. LLVM loads a
  // whole turn's left factors first, and more would push sums out of registers.
  unrolled = std::clamp<int64_t>(
      lineBytes / widest, 1,
      std::min({length, 4 / (isTall ? 1 : band), e.target.getRegisters() / 8}));
  if (!findTable(weights) || e.target.hasAVX512())
    return;
  // A shuffle of bytes looks up four vectors at once, which leaves registers
  // for two columns. Four rows still cost less than staging would.
  unrolled = std::min(length, 4U);
  readBits = Log2_32(unrolled);
  directWidth = std::min(width, 2U);
  if (op.getStreamedRows() <= 4) {
    band = op.getStreamedRows();
    isTall = false;
  }
}

/// How much of `load` goes into one vector of the weights.
int64_t DotProduct::getBytesPerVector(mlir::Value load) const {
  auto bytes = int64_t(getByteSize(e.windows.at(load).element));
  return bytes * registerLanes * getAllBits(load).getLength() /
         getAllBits(weights).getLength();
}

Position DotProduct::getPlace(Value *column, Value *vector) const {
  BitRanges axes = getAxisBits(weights);
  BitRange lanes = axes[0].low(Log2_32(registerLanes));
  return Position(weights)
      .withLanes(lanes)
      .with(axes[1], column)
      .with(axes[0].above(lanes.count), vector);
}

/// The 2^readBits vectors of a column that start at `first`.
Values DotProduct::readVectors(Reader &reader, const Position &first) const {
  BitRange lanes =
      getAxisBits(weights)[0].low(Log2_32(registerLanes) + readBits);
  Value *all = readWeights(reader, first.withLanes(lanes));
  return Values(map_range(seq(1U << readBits), [&](unsigned i) {
    return readBits == 0 ? all
                         : b.CreateShuffleVector(
                               all, createSequentialMask(i * registerLanes,
                                                         registerLanes, 0));
  }));
}

Access DotProduct::locateStaged(const Piece &piece, Value *i,
                                Value *vector) const {
  return locateScratch(
      emitCombined(b, b.CreateNSWSub(vector, piece.first), width, i),
      registerLanes);
}

/// Fetches the weights at `vector` in later columns, or in the next tile. Each
/// `turn` takes other columns, and `turns` of them cover a line of each. With
/// 0, turns are those of the loop over the terms, which reads the lines itself.
void DotProduct::prefetch(const Piece &piece, Value *vector, Value *turn,
                          unsigned turns) {
  int64_t all = getShape(weights)[1];
  for (const auto &[load, map] : nest.getLoads()) {
    const Window &window = e.windows.at(load);
    int64_t vectorBytes = getBytesPerVector(load);
    // Scales are too few to wait for.
    if (vectorBytes < 4)
      continue;
    int64_t columnBytes = vectorBytes * getShape(weights)[0] / registerLanes;
    int64_t lead = std::clamp<int64_t>(leadBytes / columnBytes, width, all);
    unsigned count = divideCeil(
        width, turns ? turns : divideCeil(lineBytes, vectorBytes * unrolled));
    Value *own = getColumn(piece, b.getInt64(0));
    Value *first = b.CreateAdd(own, b.getInt64(lead)), *ahead = vector;
    if (turns == 0 && columnBytes * width > cachedGroupBytes) {
      ahead = b.CreateAdd(vector, b.getInt64(nearBytes / vectorBytes));
      Value *isOwn = b.CreateICmpSLT(ahead, piece.end);
      first = b.CreateSelect(isOwn, own, first);
      ahead = b.CreateSelect(isOwn, ahead, b.CreateSub(ahead, piece.end));
    }
    Value *distance = distances.lookup(load);
    distance =
        b.CreateSelect(b.CreateICmpSLT(first, b.getInt64(all)), b.getInt64(0),
                       distance ? distance : b.getInt64(0));
    first = b.CreateAnd(first, all - 1);
    for (unsigned i : seq(count)) {
      Value *column = b.getInt64(i);
      if (count < width)
        column = b.CreateAnd(emitCombined(b, turn, count, column), width - 1);
      Position at = getPlace(b.CreateAdd(first, column), ahead).withoutLanes();
      Value *address = locate(e, window, at.follow(map), true).pointer;
      emitPrefetch(b, b.CreatePtrAdd(address, distance),
                   turns ? CacheLevel::Second : CacheLevel::First);
    }
  }
}

/// A vector with the sum of each of `vectors`' lanes; a scalar if there is one.
Value *DotProduct::addUpLanes(Values vectors) const {
  // Each step adds neighbouring lanes, and puts two vectors' sums in one.
  unsigned count = vectors.size(), lanes = registerLanes;
  for (unsigned terms = registerLanes; terms > 1; terms /= 2) {
    if (vectors.size() == 1) {
      vectors.push_back(PoisonValue::get(vectors[0]->getType()));
      lanes /= 2;
    }
    Values next;
    for (size_t i = 0; i < vectors.size(); i += 2) {
      auto pick = [&](unsigned parity) {
        return b.CreateShuffleVector(vectors[i], vectors[i + 1],
                                     createStrideMask(parity, 2, lanes));
      };
      Value *even = pick(0);
      next.push_back(add(even, pick(1)));
    }
    vectors = next;
  }
  if (count == 1)
    return b.CreateExtractElement(vectors[0], uint64_t(0));
  return vectors.size() == 1 ? vectors[0] : concatenateVectors(b, vectors);
}

/// Each turn takes `steps` vectors, and `piece` counts turns.
void DotProduct::emitBand(const Piece &piece, Value *firstRow, unsigned height,
                          bool mayFlush, unsigned steps,
                          ReadColumns readColumns) {
  BitRanges axes = getAxisBits(op.getLhs());
  BitRange lanes = axes[1].low(Log2_32(registerLanes));
  auto getRow = [&](unsigned i) {
    return b.CreateNSWAdd(firstRow, b.getInt64(i));
  };
  // Where there are few, steps take turns on several copies of each, which do
  // not wait for each other. They may fill a quarter of the registers.
  unsigned count = height * width;
  unsigned copies = result.element->isIntegerTy()
                        ? 1
                        : std::clamp(e.target.getRegisters() / 4 / count, 1U,
                                     std::min(steps, 2U));
  auto emitTurn = [&](Value *turn, ValuesRef carried) {
    Values next(carried);
    for (unsigned first = 0; first < steps;) {
      SmallVector<Values> right = readColumns(turn, first);
      for (size_t step : seq(right.front().size())) {
        size_t copy = first % copies;
        Position at =
            Position(op.getLhs())
                .withLanes(lanes)
                .with(axes[1].above(lanes.count),
                      emitCombined(b, turn, steps, b.getInt64(first++)));
        for (unsigned i : seq(height)) {
          Value *left =
              e.memory.load(e.locate(lhs, at.with(axes[0], getRow(i))));
          for (auto [sum, column] :
               zip(drop_begin(next, (copy * height + i) * width), right))
            sum = addProduct(left, column[step], sum, mayFlush);
        }
      }
    }
    return next;
  };
  Values sums =
      emitFor(b, piece.first, piece.end, b.getInt64(1),
              Values(size_t(copies) * count, getZero(registerLanes)), emitTurn);
  for (size_t i : seq<size_t>(count, sums.size()))
    sums[i % count] = add(sums[i % count], sums[i]);
  sums.truncate(count);

  Value *totals = addUpLanes(sums);
  axes = getAxisBits(op);
  lanes = axes[1].low(Log2_32(width));
  for (unsigned i : seq(height)) {
    Access place =
        e.locate(result, Position(op)
                             .withLanes(lanes)
                             .with(axes[0], getRow(i))
                             .with(axes[1].above(lanes.count), piece.group));
    Value *row = height == 1 ? totals
                 : width == 1
                     ? b.CreateExtractElement(totals, i)
                     : b.CreateShuffleVector(
                           totals, createSequentialMask(i * width, width, 0));
    e.memory.store(place, add(e.memory.load(place), row));
  }
}

void DotProduct::emitDirect(const Piece &piece, bool mayFlush) {
  BitRange vectors = getAxisBits(weights)[0].above(Log2_32(registerLanes));
  BitRange steps = vectors.low(Log2_32(unrolled));
  Piece turns{piece.group, piece.first,
              emitShift(b, piece.end, -int(steps.count))};
  Reader reader(e, /*isInside=*/true);
  emitBand(turns, b.getInt64(0), isTall ? 1 : band, mayFlush, unrolled,
           [&](Value *turn, unsigned step) {
             if (step == 0)
               prefetch(piece, emitShift(b, turn, int(steps.count)), turn,
                        /*turns=*/0);
             return SmallVector<Values>(map_range(seq(width), [&](unsigned i) {
               Position at = getPlace(getColumn(piece, b.getInt64(i)), turn);
               return readVectors(reader,
                                  at.with(steps, b.getInt64(step))
                                      .with(vectors.above(steps.count), turn));
             }));
           });
}

/// Vectors before `inside` need no mask. Returns the weights' floor, if a band
/// may flush.
Value *DotProduct::stage(const Piece &piece, Value *inside) {
  Value *one = b.getInt64(1);
  Values floor;
  if (op.hasBfloatPairs() && isTall)
    floor.push_back(startFloor(b, registerLanes));
  auto put = [&](Value *i, Value *vector, Value *value, ValuesRef before) {
    e.memory.store(locateStaged(piece, i, vector), value);
    return before.empty() ? Values() : Values{lowerFloor(b, before[0], value)};
  };
  auto copyInside = [&](Value *first, ValuesRef before) {
    Reader reader(e, /*isInside=*/true);
    Values after(before);
    for (unsigned column : seq(width)) {
      Value *i = b.getInt64(column);
      for (auto [step, value] :
           enumerate(readVectors(reader, getPlace(getColumn(piece, i), first))))
        after = put(i, b.CreateNSWAdd(first, b.getInt64(step)), value, after);
    }
    return after;
  };
  auto copyAtEdge = [&](Value *i, Value *vector, ValuesRef before) {
    Reader reader(e, /*isInside=*/false);
    return put(i, vector,
               readWeights(reader, getPlace(getColumn(piece, i), vector)),
               before);
  };
  Value *split = piece.first;
  if (isTall) {
    split = b.CreateBinaryIntrinsic(Intrinsic::smax, split,
                                    emitMin(b, inside, piece.end));
    floor = emitFor(b, piece.first, split, b.getInt64(1 << readBits), floor,
                    copyInside);
  }
  Value *count =
      emitMin(b, b.CreateSub(columns, getColumn(piece, b.getInt64(0))),
              b.getInt64(width));
  floor = emitFor(b, split, piece.end, one, floor,
                  [&](Value *vector, ValuesRef before) {
                    return emitFor(b, b.getInt64(0), count, one, before,
                                   [&](Value *i, ValuesRef carried) {
                                     return copyAtEdge(i, vector, carried);
                                   });
                  });
  return floor.empty() ? nullptr : floor[0];
}

void DotProduct::emitStaged(const Piece &piece, Value *inside,
                            Value *leftFloor) {
  Value *floor = stage(piece, inside);
  auto emitBands = [&](bool isUsual) {
    unsigned height = isUsual ? band : 1;
    emitRepeat(b, emitDivideUp(b, rows, height), [&](Value *number) {
      emitBand(
          piece, b.CreateNSWMul(number, b.getInt64(height)), height,
          floor && isUsual, /*steps=*/1, [&](Value *vector, unsigned) {
            if (isUsual)
              prefetch(piece, vector, number, op.getStreamedRows() / band);
            return SmallVector<Values>(map_range(seq(width), [&](unsigned i) {
              return Values{
                  e.memory.load(locateStaged(piece, b.getInt64(i), vector))};
            }));
          });
    });
    return Values();
  };
  emitIf(
      b, floor ? staysNormal(b, leftFloor, floor) : b.getInt1(isTall),
      [&] { return emitBands(true); }, [&] { return emitBands(false); });
}

void DotProduct::emit() {
  startWithAccumulator();
  auto roundDown = [&](Value *vectors) {
    return b.CreateAnd(vectors, -int64_t(unrolled));
  };
  Value *zero = b.getInt64(0);
  Value *vectors = roundDown(b.CreateAdd(emitDivideUp(b, depth, registerLanes),
                                         b.getInt64(unrolled - 1)));
  Value *interior = roundDown(emitMin(
      b, vectors,
      emitShift(b, nest.getInteriorEnd(0), -int(Log2_32(registerLanes)))));

  mlir::Value table = op.hasBfloatPairs() ? findTable(weights) : nullptr;
  Value *leftFloor = nullptr;
  if (table || (op.hasBfloatPairs() && isTall))
    leftFloor = findFloor(e, op.getLhs(), rows,
                          b.CreateMul(vectors, b.getInt64(registerLanes)));
  Value *isDirect = isTall ? b.CreateICmpEQ(rows, b.getInt64(1)) : b.getTrue();
  if (table)
    isDirect =
        emitAnd(b, isDirect, staysNormal(b, leftFloor, findFloor(e, table)));

  emitRepeat(b, emitDivideUp(b, columns, width), [&](Value *group) {
    Value *inside = b.CreateSelect(
        b.CreateICmpSLT(
            group, emitShift(b, nest.getInteriorEnd(1), -int(Log2_32(width)))),
        interior, zero);
    emitOnlyIf(b, isDirect, [&] {
      unsigned parts = width / directWidth;
      SaveAndRestore narrow(width, directWidth);
      emitRepeat(b, b.getInt64(parts), [&](Value *part) {
        emitDirect({emitCombined(b, group, parts, part), zero, inside},
                   table != nullptr);
      });
    });
    if (isDirect == b.getTrue() && !nest.hasEdges())
      return;
    Value *step = b.getInt64(length);
    emitFor(b, b.CreateSelect(isDirect, inside, zero), vectors, step, {},
            [&](Value *first, ValuesRef) {
              emitStaged(
                  {group, first, emitMin(b, b.CreateAdd(first, step), vectors)},
                  inside, leftFloor);
              return Values();
            });
  });
}

void emitDotProduct(const Product &product) { DotProduct(product).emit(); }

} // namespace tilec::tilecpu
