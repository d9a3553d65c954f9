// Atomics, one element at a time. Additions that are combined go to the
// thread's own table, which is added to the array when its blocks are done.

#include "Addressing.h"
#include "Nest.h"
#include "Prefetch.h"
#include "tilec/Conversion/Common/AtomicEmitter.h"
#include "tilec/Dialect/Tile/Remarks.h"

using namespace llvm;

namespace tilec::tilecpu {

/// To clear and to scan a table this long takes under a microsecond.
constexpr int64_t cheapSums = 4096;

/// Tables are cleared and scanned so many sums at a time.
constexpr unsigned sumsAtATime = 16;

/// A share of any prefetch comes before every 2^6 elements.
constexpr unsigned prefetchBits = 6;

static Value *getBase(Emission &e, tile::AtomicOp op) {
  return e.arrays.at(tile::getParameter(op.getArray())).pointer;
}

static Access locateSums(Emission &e, tile::AtomicOp op, Value *first,
                         unsigned lanes) {
  Buffer table = e.getBuffer(op, 0, op);
  Value *start = e.b.CreateConstInBoundsGEP1_64(e.b.getInt8Ty(), e.arenaPointer,
                                                table.offset);
  return {table.element, lanes, e.b.CreateGEP(table.element, start, first)};
}

/// No more than the blocks are likely to touch, or than the array spans.
static Value *countSums(Emission &e, tile::AtomicOp op, Value *blocks) {
  IRBuilderBase &b = e.b;
  Value *most =
      b.getInt64(op->getAttrOfType<mlir::IntegerAttr>(combinedName).getInt());
  Value *count = b.CreateMul(emitMin(b, blocks, most),
                             b.getInt64(op.getType().getNumElements()));
  count =
      b.CreateBinaryIntrinsic(Intrinsic::umax, count, b.getInt64(cheapSums));
  const ArrayValue &array = e.arrays.at(tile::getParameter(op.getArray()));
  if (!array.extents.empty())
    count = b.CreateBinaryIntrinsic(
        Intrinsic::umin, count,
        b.CreateMul(b.CreateSExt(array.extents[0], b.getInt64Ty()),
                    b.CreateSExt(array.strides[0], b.getInt64Ty())));
  return b.CreateBinaryIntrinsic(Intrinsic::umin, count, most);
}

static void addTableToArray(Emission &e, tile::AtomicOp op, Value *count) {
  IRBuilderBase &b = e.b;
  AtomicEmitter atomics(b, e.elements);
  atomics.emitFence(AtomicOrdering::Release, op.getScope());
  emitRepeat(b, emitDivideUp(b, count, sumsAtATime), [&](Value *part) {
    Value *first = b.CreateMul(part, b.getInt64(sumsAtATime));
    Value *sums = e.memory.load(locateSums(e, op, first, sumsAtATime));
    emitOnlyIf(b, b.CreateIsNotNull(b.CreateOrReduce(sums)), [&] {
      emitRepeat(b, b.getInt64(sumsAtATime), [&](Value *i) {
        Value *index = b.CreateAdd(first, i);
        Value *sum = e.memory.load(locateSums(e, op, index, 1));
        // An element that nothing was added to may not be the array's.
        atomics.emit({op.getKind(), op.getScope(),
                      b.CreateGEP(sum->getType(), getBase(e, op), index),
                      b.CreateIsNotNull(sum), sum});
      });
    });
  });
}

void emitWithTables(Emission &e, tile::KernelOp kernel, Value *blocks,
                    function_ref<void()> emitBlocks) {
  IRBuilderBase &b = e.b;
  kernel.walk([&](tile::AtomicOp op) {
    if (!op->hasAttr(combinedName))
      return;
    Value *count = e.tableSizes[op] = countSums(e, op, blocks);
    emitRepeat(b, emitDivideUp(b, count, sumsAtATime), [&](Value *part) {
      Access sums = locateSums(
          e, op, b.CreateMul(part, b.getInt64(sumsAtATime)), sumsAtATime);
      e.memory.store(sums, Constant::getNullValue(sums.element));
    });
  });
  emitBlocks();
  for (auto [op, count] : e.tableSizes)
    addTableToArray(e, cast<tile::AtomicOp>(op), count);
}

static void emitInTable(Emission &e, tile::AtomicOp op,
                        const AtomicAccess &access) {
  IRBuilderBase &b = e.b;
  Type *i64 = b.getInt64Ty();
  Value *distance = b.CreateSub(b.CreatePtrToInt(access.address, i64),
                                b.CreatePtrToInt(getBase(e, op), i64));
  // A rotation makes a distance that is no whole number of elements huge.
  Value *index = b.CreateIntrinsic(
      Intrinsic::fshr, i64,
      {distance, distance,
       b.getInt64(Log2_64(getByteSize(access.value->getType())))});
  emitIf(
      b,
      emitAnd(b, access.enabled,
              b.CreateICmpULT(index, e.tableSizes.lookup(op))),
      [&] {
        Access sum = locateSums(e, op, index, 1);
        e.memory.store(sum, b.CreateAdd(e.memory.load(sum), access.value));
        return Values();
      },
      [&] {
        AtomicEmitter(b, e.elements).emit(access);
        return Values();
      });
}

void emitAtomic(Emission &e, tile::AtomicOp op) {
  IRBuilderBase &b = e.b;
  AtomicEmitter atomics(b, e.elements);
  if (!op.use_empty())
    e.buffers[op] = e.getBuffer(op, 0, op);

  if (op.releases())
    atomics.emitFence(AtomicOrdering::Release, op.getScope());
  auto emitElement = [&](const Position &at, bool isInside, ValuesRef) {
    Reader reader(e, isInside);
    Access place = locate(e, reader, Coordinates(op, op), at);
    AtomicAccess access{op.getKind(),
                        op.getScope(),
                        place.pointer,
                        place.guard ? place.guard : b.getTrue(),
                        reader.read(op.getValue(), at),
                        op.getExpected() ? reader.read(op.getExpected(), at)
                                         : nullptr};
    if (op->hasAttr(combinedName))
      emitInTable(e, op, access);
    else if (Value *old = atomics.emit(access); !op.use_empty())
      e.memory.store(e.locate(e.buffers.at(op), at), old);
    return Values();
  };
  Prefetcher prefetcher(e);
  BitRanges loops = subtract(getAxisBits(op), {});
  BitRange all = getAllBits(op);
  BitRange run =
      getInnermostBits(op).low(prefetcher.isEmpty() ? all.count : prefetchBits);
  Nest nest(e, op->getOperands());
  nest.emitOuter(
      nest.start(Position(op), loops), subtract(loops, run), {},
      [&](const Nest::Place &place, ValuesRef) {
        BitRange runs = all.above(run.count);
        prefetcher.emitShare(place.at.getStart(b, runs), runs.getLength());
        return nest.emitInner(place, subtract(run, {}), {}, emitElement);
      });
  if (op.acquires())
    atomics.emitFence(AtomicOrdering::Acquire, op.getScope());
}

} // namespace tilec::tilecpu
