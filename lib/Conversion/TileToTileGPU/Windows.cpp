#include "Windows.h"
#include "tilec/Dialect/TileGPU/HostArrays.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// The bits of an address that neither of the two added axes counts, and those
/// that each of them does.
constexpr unsigned alignedBits = 4, axisBits = 30;

namespace {
class Window {
public:
  Window(tile::LoadOp load, const tile::IndexFacts &facts)
      : load(load), facts(facts), shape(load.getType().getShape()),
        elementBytes(tile::getElementBytes(load.getType())),
        b(load.getLoc(), load) {}

  bool isPossible();
  void replaceLoad();

private:
  bool isNonNegative(TensorMap::Input input) const;
  bool addAxis(unsigned axis);
  Value getFirst(unsigned axis);
  Value slide(unsigned axis, Value &first);
  Value build(TensorMap::Input input);
  Value build(const TensorMap::Number &number);
  Value buildArray();

  tile::LoadOp load;
  const tile::IndexFacts &facts;
  ArrayRef<int64_t> shape;
  int64_t elementBytes;
  ImplicitLocOpBuilder b;
  /// From the load's array back to the argument.
  SmallVector<tile::SubarrayOp, 2> parts;
  BlockArgument root;
  SmallVector<TensorMap::Axis> axes;
  SmallVector<tile::Quantity> extents, strides;
  /// The load's axes whose extents the host does not know.
  SmallVector<unsigned> sliding;
};
} // namespace

/// A launch promises that a stride is aligned only if it is not negative.
bool Window::isNonNegative(TensorMap::Input input) const {
  Value argument = root.getOwner()->getArgument(input.argument);
  auto array = dyn_cast<tile::ArrayType>(argument.getType());
  if (!array)
    return facts.get(argument).isNonNegative;
  return input.kind == TensorMap::Input::Extent ||
         array.getStrides()[input.axis].isMultipleOf(
             maxVectorBytes / tile::getElementBytes(array.getElementType()));
}

bool Window::addAxis(unsigned axis) {
  tile::ArrayType type = load.getArray().getType();
  tile::Quantity known = type.getExtents()[axis];
  Value index = load.getIndices()[axis];
  int64_t step = maxVectorBytes / elementBytes;
  bool isUnit = type.getStrides()[axis].is(1);
  if (isUnit ? load.getInElements() && facts.get(index).divisor < step
             : !type.getStrides()[axis].isMultipleOf(step))
    return false;
  if (shape[axis] == 1)
    return true;
  std::optional<TensorMap::Number> stride =
      findHostNumber(parts[0].getStrides()[axis]);
  if (!stride || stride->factor < 0 ||
      !llvm::all_of(
          stride->inputs,
          [&](TensorMap::Input input) { return isNonNegative(input); }))
    return false;

  std::optional<TensorMap::Number> extent =
      findHostExtent(parts[0].getExtents()[axis]);
  if (!extent) {
    if ((load.getInElements() && !facts.get(index).isNonNegative) ||
        (isUnit && !known.isMultipleOf(step)))
      return false;
    sliding.push_back(axis);
    extent = TensorMap::Number{shape[axis]};
    known = tile::Quantity::exactly(shape[axis]);
  }
  axes.push_back({*extent, *stride});
  extents.push_back(known);
  strides.push_back(type.getStrides()[axis]);
  return true;
}

/// Scalar multiply-adds, as of `float32`, read their operands in other layouts.
static bool hasScalarProduct(Operation *loop) {
  return containsAny(loop, [](Operation *op) {
    return isa<tile::MmaOp>(op) && isa<Float32Type, Float64Type>(
                                       getElementTypeOrSelf(op->getOperand(0)));
  });
}

bool Window::isPossible() {
  tile::ArrayType type = load.getArray().getType();
  Value array = load.getArray();
  for (; array.getDefiningOp<tile::SubarrayOp>();
       array = parts.back().getSource())
    parts.push_back(array.getDefiningOp<tile::SubarrayOp>());
  auto whole = cast<tile::ArrayType>(array.getType());
  if (!isKernelArgument(array) || parts.empty() ||
      tile::getElementBytes(whole.getElementType()) != elementBytes ||
      std::min(whole.getAlign(), type.getAlign()) < maxVectorBytes ||
      shape.size() - llvm::count(shape, 1) + 2 > TensorMap::maxRank)
    return false;
  root = cast<BlockArgument>(array);

  const tile::Quantity *unit =
      llvm::find(type.getStrides(), tile::Quantity::exactly(1));
  if (llvm::count(type.getStrides(), tile::Quantity::exactly(1)) != 1)
    return false;
  int64_t width = shape[unit - type.getStrides().begin()];
  return width * elementBytes >= Panels::minBytes &&
         load.getType().getNumElements() / width >= Panels::patternRows &&
         padsWithZero(load) &&

         !hasScalarProduct(load->getParentOfType<scf::ForOp>()) &&
         !containsAny(
             load->getParentOfType<tile::KernelOp>(),
             [&](Operation *op) { return tile::mayWrite(op, array); }) &&
         llvm::all_of(llvm::seq<unsigned>(shape.size()),
                      [&](unsigned axis) { return addAxis(axis); });
}

/// The tile's first element. A negative number of a tile is as far outside as
/// any.
Value Window::getFirst(unsigned axis) {
  Value index = load.getIndices()[axis];
  if (load.getInElements() || shape[axis] == 1 || matchPattern(index, m_Zero()))
    return index;
  Type i64 = b.getI64Type();
  return b.createOrFold<arith::MulIOp>(
      b.createOrFold<arith::MinUIOp>(
          resize(b, index, i64), getConstant(b, INT64_MAX / shape[axis], i64)),
      getConstant(b, shape[axis], i64));
}

/// Turns `first` into the window's coordinate. Returns by how much that is
/// less.
Value Window::slide(unsigned axis, Value &first) {
  Type i64 = b.getI64Type();
  Value wide = resize(b, first, i64), inside = parts[0].getExtents()[axis];
  if (!matchPattern(wide, m_Zero()))
    inside = arith::SubIOp::create(
        b, arith::MaxSIOp::create(b, resize(b, inside, i64), wide), wide);
  Value length = getConstant(b, shape[axis], inside.getType());
  Value start = arith::SubIOp::create(
      b, length, b.createOrFold<arith::MinUIOp>(inside, length));
  first = resize(b, start, b.getI32Type());
  return b.createOrFold<arith::SubIOp>(wide, resize(b, start, i64));
}

Value Window::build(TensorMap::Input input) {
  Value argument = root.getOwner()->getArgument(input.argument);
  if (input.kind == TensorMap::Input::Scalar)
    return argument;
  Type index = cast<tile::ArrayType>(argument.getType()).getIndexType();
  return input.kind == TensorMap::Input::Extent
             ? b.createOrFold<tile::ExtentOp>(index, argument, input.axis)
             : b.createOrFold<tile::StrideOp>(index, argument, input.axis);
}

Value Window::build(const TensorMap::Number &number) {
  Type type = b.getIntegerType(number.isNarrow ? 32 : 64);
  Value product = getConstant(
      b, number.isNarrow ? int32_t(number.factor) : number.factor, type);
  for (TensorMap::Input input : number.inputs)
    product =
        b.createOrFold<arith::MulIOp>(resize(b, build(input), type), product);
  return resize(b, product, b.getI64Type());
}

Value Window::buildArray() {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(root.getOwner());
  SmallVector<Value> extentValues, strideValues;
  for (const TensorMap::Axis &axis : axes) {
    Value extent = build(axis.extent);
    extentValues.push_back(b.createOrFold<arith::MaxSIOp>(
        extent, getConstant(b, 0, extent.getType())));
    strideValues.push_back(build(axis.stride));
  }
  tile::ArrayType own = load.getArray().getType();
  auto type = tile::ArrayType::get(
      b.getContext(), own.getElementType(), extents, strides, maxVectorBytes,
      /*index=*/64, own.getAliases(), /*selfOverlap=*/true);
  return tile::SubarrayOp::create(b, type, root,
                                  getConstant(b, 0, b.getI64Type()),
                                  extentValues, strideValues);
}

void Window::replaceLoad() {
  Type i64 = b.getI64Type();
  // From the argument, in bytes.
  Value offset = getConstant(b, 0, i64),
        isInside = getConstant(b, 1, b.getI1Type());
  auto multiply = [&](Value x, Value y) {
    return b.createOrFold<arith::MulIOp>(resize(b, x, i64), resize(b, y, i64));
  };
  auto add = [&](Value count, Type element) {
    offset = b.createOrFold<arith::AddIOp>(
        offset,
        multiply(count, getConstant(b, tile::getElementBytes(element), i64)));
  };
  for (tile::SubarrayOp part : parts)
    add(part.getOffset(), part.getSource().getType().getElementType());
  SmallVector<Value> coordinates;
  SmallVector<int64_t> box;
  for (auto [axis, length] : llvm::enumerate(shape)) {
    Value first = getFirst(axis), stride = parts[0].getStrides()[axis];
    if (length == 1) {
      add(multiply(first, stride), load.getType());
      isInside = b.createOrFold<arith::AndIOp>(
          isInside, b.createOrFold<arith::CmpIOp>(
                        arith::CmpIPredicate::ult, resize(b, first, i64),
                        resize(b, parts[0].getExtents()[axis], i64)));
      continue;
    }
    if (llvm::is_contained(sliding, axis))
      add(multiply(slide(axis, first), stride), load.getType());
    coordinates.push_back(first);
    box.push_back(length);
  }
  if (!matchPattern(offset, m_Zero()) || !matchPattern(isInside, m_One())) {
    for (unsigned shift : {alignedBits, alignedBits + axisBits}) {
      int64_t extent = int64_t(1) << axisBits,
              stride = (int64_t(1) << shift) / elementBytes;
      Value bits = arith::ShRUIOp::create(
          b, offset, getConstant(b, shift, offset.getType()));
      coordinates.insert(
          coordinates.begin(),
          arith::AndIOp::create(b, resize(b, bits, b.getI32Type()),
                                getConstant(b, extent - 1, b.getI32Type())));
      box.insert(box.begin(), 1);
      axes.insert(axes.begin(), TensorMap::Axis{{extent}, {stride}});
      extents.insert(extents.begin(), tile::Quantity::exactly(extent));
      strides.insert(strides.begin(), tile::Quantity::exactly(stride));
    }
    coordinates[0] = b.createOrFold<arith::SelectOp>(
        isInside, coordinates[0], getConstant(b, -1, b.getI32Type()));
  }
  Value loaded = tile::LoadOp::create(
      b, load.getType().clone(box), buildArray(), coordinates,
      load.getPaddingAttr(), load.getLatencyAttr(), /*no_bulk=*/false,
      /*in_elements=*/true);
  load.replaceAllUsesWith(
      b.createOrFold<tile::ReshapeOp>(load.getType(), loaded));
  load.erase();
}

void tilegpu::loadThroughWindow(tile::LoadOp load,
                                const tile::IndexFacts &facts) {
  if (Window window(load, facts); window.isPossible())
    window.replaceLoad();
}
