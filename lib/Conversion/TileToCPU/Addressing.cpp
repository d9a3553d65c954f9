#include "Addressing.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace tilec::tilecpu {

static Value *widen(IRBuilderBase &b, Value *value) {
  return b.CreateSExt(value, value->getType()->getWithNewBitWidth(64));
}

static bool isOne(Value *value) {
  return PatternMatch::match(value, PatternMatch::m_One());
}

/// Moves `access` along an axis, by a scalar or by a distance for each lane.
static void advance(IRBuilderBase &b, Access &access, Value *distance,
                    Value *stride) {
  if (PatternMatch::match(distance, PatternMatch::m_Zero()))
    return;
  bool isVector = distance->getType()->isVectorTy();
  Value *offset = widen(b, distance);
  if (!isOne(stride))
    offset =
        b.CreateMul(offset, spread(b, stride, isVector ? access.lanes : 1));
  if (!isVector)
    access.pointer =
        b.CreateGEP(getMemoryType(access.element), access.pointer, offset);
  else
    access.offsets =
        access.offsets ? b.CreateAdd(access.offsets, offset) : offset;
}

/// Where in the tile that has the number `index` an axis of `extent` ends.
static Value *findEndInTile(IRBuilderBase &b, Value *index, Value *extent,
                            BitRange bits) {
  if (PatternMatch::match(index, PatternMatch::m_Zero()))
    return b.CreateBinaryIntrinsic(Intrinsic::umin, extent,
                                   b.getInt64(bits.getLength()));
  // Tiles are compared, not elements, because an origin could overflow.
  Value *wholeTiles = b.CreateLShr(extent, bits.count);
  Value *rest = b.CreateAnd(extent, maskTrailingOnes<uint64_t>(bits.count));
  return b.CreateSelect(
      b.CreateICmpULT(index, wholeTiles), b.getInt64(uint64_t(1) << bits.count),
      b.CreateSelect(b.CreateICmpEQ(index, wholeTiles), rest, b.getInt64(0)));
}

Window openWindow(Emission &e, tile::AccessOpInterface op) {
  IRBuilderBase &b = e.b;
  const ArrayValue &source = e.arrays.at(op.getArray());
  Window window{e.elements.getType(op.getMovedTile().getType())};
  window.axes = getAxisBits(op.getMovedTile());
  Access first{window.element, 1, source.pointer};
  for (auto [axis, bits] : enumerate(window.axes)) {
    Value *length = b.getInt64(uint64_t(1) << bits.count);
    Value *index = widen(b, e.scalars.at(op.getIndices()[axis]));
    Value *extent = widen(b, source.extents[axis]);
    Value *start = nullptr, *end = nullptr;
    if (op.countsElements()) {
      auto clamp = [&](Value *place) {
        return b.CreateBinaryIntrinsic(
            Intrinsic::smin, length,
            b.CreateBinaryIntrinsic(Intrinsic::smax, place, b.getInt64(0)));
      };
      // So that nothing overflows.
      index =
          b.CreateBinaryIntrinsic(Intrinsic::smax, index, b.CreateNeg(length));
      end = clamp(b.CreateSub(extent, index));
      if (!e.facts.get(op.getIndices()[axis]).isNonNegative)
        start = clamp(b.CreateNeg(index));
    } else {
      end = findEndInTile(b, index, extent, bits);
      index = b.CreateShl(index, bits.count);
    }
    window.starts.push_back(start);
    window.ends.push_back(end);
    window.strides.push_back(widen(b, source.strides[axis]));
    advance(b, first, index, window.strides.back());
  }
  window.pointer = first.pointer;
  return window;
}

Access locate(Emission &e, const Window &window, const Position &at,
              bool isInside) {
  IRBuilderBase &b = e.b;
  Access access{window.element, at.getLanes(), window.pointer};
  for (auto [bits, stride, start, end] :
       zip_equal(window.axes, window.strides, window.starts, window.ends)) {
    for (Value *term : at.getTerms(b, bits))
      advance(b, access, term, stride);
    if (at.hasLanesIn(bits) && (!isOne(stride) || !at.runsAlong(bits)))
      advance(b, access, at.getLaneOffsets(b.getInt64Ty(), bits), stride);
    if (!isInside)
      access.require(b, comparePosition(b, CmpInst::ICMP_SLT, at, bits, end));
    if (!isInside && start)
      access.require(b, comparePosition(b, CmpInst::ICMP_SGE, at, bits, start));
  }
  return access;
}

/// `0 <= index < extent`, in the wider of their types.
static Value *isInRange(IRBuilderBase &b, Value *index, Value *extent) {
  if (index->getType()->getScalarType() != extent->getType()) {
    index = widen(b, index);
    extent = widen(b, extent);
  }
  if (auto *vector = dyn_cast<FixedVectorType>(index->getType()))
    extent = spread(b, extent, vector->getNumElements());
  return b.CreateICmpULT(index, extent);
}

/// Where a run of indices like `index` leaves an axis of `extent`, as an i64:
/// at its end, or where they wrap.
static Value *findRunEnd(IRBuilderBase &b, Value *index, Value *extent) {
  unsigned bits = index->getType()->getScalarSizeInBits();
  return bits < extent->getType()->getScalarSizeInBits()
             ? emitMin(b, widen(b, extent), b.getInt64(maxIntN(bits) + 1))
             : widen(b, extent);
}

/// Whether `index` counts up through `lanes` elements of its innermost axis,
/// unless it wraps on the way: in a narrower type, or at a remainder.
static bool isLikelyRun(const tile::IndexFacts &facts, mlir::Value index,
                        unsigned lanes, unsigned depth = 0) {
  constexpr unsigned maxDepth = 10;
  auto getInnermost = [&](mlir::Value tile) {
    ArrayRef<int64_t> shape = cast<mlir::ShapedType>(tile.getType()).getShape();
    while (shape.size() > 1 && shape.back() == 1)
      shape = shape.drop_back();
    return facts.get(tile).along(shape.size() - 1);
  };
  mlir::Operation *op = index.getDefiningOp();
  tile::AxisFacts along = getInnermost(index);
  if (along.contiguity >= lanes)
    return true;
  if (!op || along.constancy >= lanes || depth == maxDepth)
    return false;
  auto runs = [&](unsigned operand) {
    return isLikelyRun(facts, op->getOperand(operand), lanes, depth + 1);
  };
  auto stays = [&](unsigned operand) {
    return getInnermost(op->getOperand(operand)).constancy >= lanes;
  };
  using namespace mlir::arith;
  if (isa<ExtSIOp, ExtUIOp, tile::ReshapeOp, tile::BroadcastOp, BufferOp,
          TrimOp>(op))
    return runs(0);
  if (isa<AddIOp>(op) && stays(0))
    return runs(1);
  return isa<AddIOp, SubIOp, RemSIOp, RemUIOp>(op) && stays(1) && runs(0);
}

Access locate(Emission &e, Reader &reader, const Coordinates &coordinates,
              const Position &at) {
  IRBuilderBase &b = e.b;
  const ArrayValue &array = e.arrays.at(coordinates.array);
  Access access{e.elements.getType(coordinates.tile.getType()), at.getLanes(),
                array.pointer};
  BitRanges axes = getAxisBits(coordinates.tile);
  BitRange *along = find_if(axes, [&](BitRange r) { return at.runsAlong(r); });
  auto getFacts = [&](mlir::Value value) {
    return along == axes.end() ? tile::AxisFacts()
                               : e.facts.get(value).along(along - axes.begin());
  };
  // A scalar, if it is the same in all lanes.
  auto read = [&](mlir::Value value) {
    bool isUniform = getFacts(value).constancy >= access.lanes;
    return reader.read(value, isUniform ? at.withoutLanes() : at);
  };

  Values indices(map_range(coordinates.indices, read));
  auto varies = [](Value *index) { return index->getType()->isVectorTy(); };
  bool oneVaries = count_if(indices, varies) == 1;
  bool isConsecutive = false;
  // Only lane 0 is sure to have a valid index, so other lanes must follow it.
  bool isTested = is_contained(e.runsInside, coordinates.op) &&
                  at.runsAlong(getInnermostBits(coordinates.tile));
  for (auto [operand, index, extent, stride] :
       zip_equal(coordinates.indices, indices, array.extents, array.strides)) {
    bool isRun = oneVaries && varies(index) && isOne(stride) &&
                 getFacts(operand).contiguity >= access.lanes;
    isConsecutive |= isRun;
    access.isLikelyRun |= !isRun && oneVaries && varies(index) &&
                          isOne(stride) &&
                          isLikelyRun(e.facts, operand, access.lanes);
    Value *first = isRun ? reader.read(operand, at.withoutLanes()) : index;
    advance(b, access, first, widen(b, stride));
    if (!coordinates.isChecked || isTested)
      continue;
    access.require(b, isInRange(b, index, extent));
    if (isRun)
      access.isWhole =
          isInRange(b, first,
                    b.CreateBinaryIntrinsic(Intrinsic::usub_sat,
                                            findRunEnd(b, first, extent),
                                            b.getInt64(access.lanes - 1)));
  }
  // Otherwise, having no offsets means that all lanes name one element.
  if (access.lanes > 1 && !access.offsets && !isConsecutive)
    access.offsets = spread(b, b.getInt64(0), access.lanes);
  if (coordinates.mask)
    access.require(b, read(coordinates.mask));
  return access;
}

/// How `value`, which is a scalar or like `tile`, varies along a row.
static tile::AxisFacts getRowFacts(const Emission &e, mlir::Value value,
                                   mlir::Value tile) {
  BitRanges axes = getAxisBits(tile);
  BitRange *row = find_if(axes, [](BitRange axis) { return axis.contains(0); });
  return e.facts.get(value).along(row - axes.begin());
}

bool hasCheckedRuns(const Emission &e, const Coordinates &coordinates) {
  int64_t length = getInnermostBits(coordinates.tile).getLength();
  if (!coordinates.isChecked || length == 1)
    return false;
  unsigned runs = 0;
  for (auto [index, stride] :
       zip_equal(coordinates.indices, e.arrays.at(coordinates.array).strides)) {
    tile::AxisFacts facts = getRowFacts(e, index, coordinates.tile);
    if (facts.contiguity >= length && isOne(stride))
      ++runs;
    else if (facts.constancy < length)
      return false;
  }
  return runs == 1;
}

Value *countInside(Emission &e, const Coordinates &coordinates,
                   const Position &start) {
  IRBuilderBase &b = e.b;
  Reader reader(e, /*isInside=*/false);
  Value *isInside = b.getTrue(), *count = nullptr;
  for (auto [operand, extent] :
       zip_equal(coordinates.indices, e.arrays.at(coordinates.array).extents)) {
    Value *index = reader.read(operand, start);
    isInside = emitAnd(b, isInside, isInRange(b, index, extent));
    if (getRowFacts(e, operand, coordinates.tile).contiguity >=
        getInnermostBits(coordinates.tile).getLength())
      count = b.CreateSub(findRunEnd(b, index, extent), widen(b, index));
  }
  return b.CreateSelect(isInside, count, b.getInt64(0));
}

} // namespace tilec::tilecpu
