#include "Values/Arrays.h"

#include "Values/Arithmetic.h"
#include "tilec/Dialect/Tile/Ops.h"

#include <numeric>

using llvm::ArrayRef;
using llvm::SmallVector;

namespace tilec::frontend {

using tile::ArrayType;
using Quantities = SmallVector<tile::Quantity>;

static Quantities join(ArrayRef<tile::Quantity> first,
                       ArrayRef<tile::Quantity> second) {
  Quantities joined;
  for (auto [a, b] : llvm::zip_equal(first, second))
    joined.push_back(
        a == b ? a : tile::Quantity::multipleOf(std::gcd(a.value, b.value)));
  return joined;
}

ArrayType joinArrayTypes(ArrayType first, ArrayType second) {
  return ArrayType::get(first.getContext(), first.getElementType(),
                        join(first.getExtents(), second.getExtents()),
                        join(first.getStrides(), second.getStrides()),
                        std::min(first.getAlign(), second.getAlign()),
                        std::max(first.getIndex(), second.getIndex()),
                        first.getAliases() | second.getAliases(),
                        first.getSelfOverlap() || second.getSelfOverlap());
}

ArrayType getLoopArrayType(Builder &b, const Array &array) {
  ArrayType type = getArrayType(array);
  // A pointer may be cast from any argument, or from an address.
  if (type.getRank() == 0) {
    auto aliases = type.getAliases();
    for (mlir::Value argument : b.arrayArguments)
      aliases |= cast<ArrayType>(argument.getType()).getAliases();
    return ArrayType::get(type.getContext(), type.getElementType(), {}, {},
                          getByteSize(array.dtype), 64, aliases, false);
  }
  for (mlir::Value argument : b.arrayArguments)
    if (Array other{array.dtype, argument};
        getArrayType(other).getElementType() == type.getElementType() &&
        haveSameType(array, other))
      type = joinArrayTypes(type, getArrayType(other));
  // A slice keeps its strides, and nothing else.
  return ArrayType::get(type.getContext(), type.getElementType(),
                        Quantities(type.getRank()), type.getStrides(),
                        getByteSize(array.dtype), type.getIndex(),
                        type.getAliases(), type.getSelfOverlap());
}

static mlir::Value makeZero(Builder &b, DType dtype) {
  return b.materialize(Tile::getConstant(false, dtype));
}

static DType getIndexDType(ArrayType type) {
  return type.getIndex() == 64 ? DType::Int64 : DType::Int32;
}

mlir::Value weakenArray(Builder &b, const Array &array, ArrayType type) {
  if (array.ir.getType() == type)
    return array.ir;
  SmallVector<mlir::Value> extents, strides;
  for (unsigned axis : llvm::seq(type.getRank())) {
    mlir::Type index = type.getIndexType();
    extents.push_back(b.create<tile::ExtentOp>(index, array.ir, axis));
    strides.push_back(b.create<tile::StrideOp>(index, array.ir, axis));
  }
  return b.create<tile::SubarrayOp>(type, array.ir, makeZero(b, DType::Int64),
                                    extents, strides);
}

mlir::Value makeUnusedArray(Builder &b, ArrayType type) {
  auto fits = [&](mlir::Value argument) {
    auto whole = cast<ArrayType>(argument.getType());
    return (whole.getAliases() & ~type.getAliases()) == 0 &&
           (whole.getElementType() == type.getElementType() ||
            type.getRank() == 0);
  };
  const mlir::Value *source = llvm::find_if(b.arrayArguments, fits);
  if (source == b.arrayArguments.end())
    return b.create<tile::FromAddressOp>(type, makeZero(b, DType::Int64));
  SmallVector<mlir::Value> zeros(type.getRank(),
                                 makeZero(b, getIndexDType(type)));
  return b.create<tile::SubarrayOp>(type, *source, makeZero(b, DType::Int64),
                                    zeros, zeros);
}

FailureOr<Value> getArrayAxes(Builder &b, const Array &array,
                              bool wantsStrides) {
  ArrayType type = getArrayType(array);
  DType dtype = getIndexDType(type);
  mlir::Type index = type.getIndexType();
  Values items;
  for (auto [axis, extent] : llvm::enumerate(type.getExtents())) {
    tile::Quantity stride = type.getStrides()[axis];
    if (wantsStrides && stride.isExact && array.hasStaticStrides)
      items.push_back(Tile::getConstant(Integer(stride.value), dtype));
    else if (wantsStrides)
      items.push_back(
          Tile::get(b.create<tile::StrideOp>(index, array.ir, axis), dtype));
    else if (extent.isExact)
      items.push_back(Tile::getConstant(Integer(extent.value), dtype));
    else
      items.push_back(
          Tile::get(b.create<tile::ExtentOp>(index, array.ir, axis), dtype));
  }
  return b.makeTuple(items);
}

ArrayType getListTableType(Builder &b, unsigned itemRank) {
  auto width = tile::Quantity::exactly(1 + 2 * int64_t(itemRank));
  return ArrayType::get(
      b.ops.getContext(), b.getType(DType::Int64), {tile::Quantity(), width},
      {width, tile::Quantity::exactly(1)}, sizeof(int64_t), 32, 0, false);
}

Tile getListLength(Builder &b, const Compound &list) {
  return Tile::get(b.create<tile::ExtentOp>(b.getType(DType::Int32),
                                            list.items[0].as<Array>()->ir, 0),
                   DType::Int32);
}

FailureOr<Value> getListItem(Builder &b, const Compound &list,
                             const Value &index) {
  const auto *given = index.as<Tile>();
  if (!given || given->getRank() != 0 || !isInteger(given->dtype))
    return b.fail(ErrorKind::Type,
                  "the index of a list must be an integer scalar, not {0}",
                  index);
  Tile row = TRY(b.convert(*given, DType::Int64));
  Tile isNegative =
      TRY(buildBinary(b, Operator::Lt, row, Tile::getLoose(Integer(0))));
  Tile fromEnd =
      TRY(buildBinary(b, Operator::Add, row, getListLength(b, list)));
  mlir::Value rowIR =
      b.materialize(TRY(buildSelect(b, isNegative, fromEnd, row)));

  Array item = *list.items[1].as<Array>();
  ArrayType type = getArrayType(item);
  SmallVector<mlir::Value> words;
  for (unsigned column : llvm::seq(1 + 2 * type.getRank())) {
    mlir::Value columnIR =
        b.materialize(Tile::getConstant(Integer(column), DType::Int64));
    mlir::Value loaded = b.create<tile::LoadOp>(
        b.getType(DType::Int64, {1, 1}), list.items[0].as<Array>()->ir,
        mlir::ValueRange{rowIR, columnIR}, b.ops.getI64IntegerAttr(0),
        /*latency=*/nullptr);
    Tile word = b.reshape(Tile::get(loaded, DType::Int64), {});
    words.push_back(column == 0 ? word.ir
                                : TRY(b.convert(word, getIndexDType(type))).ir);
  }
  item.ir = b.create<tile::SubarrayOp>(
      type, item.ir, words[0], ArrayRef(words).slice(1, type.getRank()),
      ArrayRef(words).take_back(type.getRank()));
  return Value(item);
}

} // namespace tilec::frontend
