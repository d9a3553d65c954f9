#include "Slices.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;
using arith::CmpIPredicate;

/// The axis and the start of `slice`, if it is all of its source but for that.
static std::optional<std::pair<unsigned, Value>>
findSliceStart(tile::SubarrayOp slice) {
  tile::ArrayType whole = slice.getSource().getType();
  if (slice.getType().getRank() != whole.getRank() ||
      slice.getType().getIndex() != whole.getIndex())
    return std::nullopt;
  auto isSame = [&]<typename Op>(Op, Value value, unsigned axis,
                                 tile::Quantity known) {
    if (auto wide = value.getDefiningOp<arith::ExtSIOp>())
      value = wide.getIn();
    auto op = value.getDefiningOp<Op>();
    APInt constant;
    return op ? op.getArray() == slice.getSource() && op.getAxis() == axis
              : matchPattern(value, m_ConstantInt(&constant)) &&
                    known.is(constant.getSExtValue());
  };
  SmallVector<unsigned> cut;
  for (unsigned axis : llvm::seq(whole.getRank())) {
    if (!isSame(tile::StrideOp(), slice.getStrides()[axis], axis,
                whole.getStrides()[axis]))
      return std::nullopt;
    if (!isSame(tile::ExtentOp(), slice.getExtents()[axis], axis,
                whole.getExtents()[axis]))
      cut.push_back(axis);
  }
  if (cut.size() != 1)
    return std::nullopt;
  tile::Quantity stride = whole.getStrides()[cut[0]];
  Value offset = slice.getOffset();
  if (stride.is(1) || matchPattern(offset, m_Zero()))
    return std::pair(cut[0], offset);
  if (auto product = offset.getDefiningOp<arith::MulIOp>())
    for (unsigned side : {0, 1})
      if (isSame(tile::StrideOp(), product.getOperand(side), cut[0], stride))
        return std::pair(cut[0], product.getOperand(1 - side));
  return std::nullopt;
}

void tilegpu::loadFromWholeArray(tile::LoadOp load,
                                 const tile::IndexFacts &facts) {
  ArrayRef<int64_t> shape = load.getType().getShape();
  SmallVector<std::tuple<tile::SubarrayOp, unsigned, Value>> slices;
  Value array = load.getArray();
  Index seen = 0;
  while (auto slice = array.getDefiningOp<tile::SubarrayOp>()) {
    auto start = findSliceStart(slice);
    if (!start)
      return;
    auto [axis, first] = *start;
    if (!slice.getType().getExtents()[axis].isMultipleOf(shape[axis]) ||
        (seen >> axis & 1) ||
        (load.getInElements() &&
         facts.get(load.getIndices()[axis]).divisor < shape[axis]))
      return;
    seen |= 1U << axis;
    slices.emplace_back(slice, axis, first);
    array = slice.getSource();
  }
  if (slices.empty() || !isKernelArgument(array) ||
      load.getArray().getType().getIndex() != 32)
    return;

  // In 64 bits, so that nothing wraps once a tile's number has been clamped.
  ImplicitLocOpBuilder b(load.getLoc(), load);
  Type i64 = b.getI64Type();
  SmallVector<Value> origin;
  for (auto [index, size] : llvm::zip(load.getIndices(), shape)) {
    origin.push_back(resize(b, index, i64));
    if (!load.getInElements())
      origin.back() = b.createOrFold<arith::MulIOp>(
          b.createOrFold<arith::MinUIOp>(origin.back(),
                                         getConstant(b, int64_t(1) << 31, i64)),
          getConstant(b, size, i64));
  }
  for (auto [slice, axis, first] : slices)
    origin[axis] = arith::SelectOp::create(
        b,
        arith::CmpIOp::create(b, CmpIPredicate::ult, origin[axis],
                              resize(b, slice.getExtents()[axis], i64)),
        b.createOrFold<arith::AddIOp>(origin[axis], first),
        getConstant(b, -shape[axis], i64));
  load.getArrayMutable().assign(array);
  load.getIndicesMutable().assign(origin);
  load.setInElements(true);
}
