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
  bool addAxis(unsigned axis);
  Value findOffset(SmallVectorImpl<Value> &coordinates);
  Value build(const TensorMap::Number &number);
  Value buildArray();

  tile::LoadOp load;
  const tile::IndexFacts &facts;
  ArrayRef<int64_t> shape;
  int64_t elementBytes;
  ImplicitLocOpBuilder b;
  /// From the load's array back to the pointer.
  SmallVector<tile::SubarrayOp, 2> parts;
  BlockArgument pointer;
  SmallVector<TensorMap::Axis> axes;
  SmallVector<tile::Quantity> extents, strides;
  /// The load's axes whose extents the host does not know.
  SmallVector<unsigned> sliding;
};
} // namespace

bool Window::addAxis(unsigned axis) {
  tile::ArrayType type = load.getArray().getType();
  tile::Quantity known = type.getExtents()[axis];
  Value index = load.getIndices()[axis];
  int64_t step = maxVectorBytes / elementBytes;
  bool isUnit = type.getStrides()[axis].is(1);
  if (isUnit ? facts.get(index).divisor < step
             : !type.getStrides()[axis].isMultipleOf(step))
    return false;
  std::optional<TensorMap::Number> stride =
      findHostNumber(parts[0].getStrides()[axis]);
  if (!stride || stride->factor < 0 ||
      !llvm::all_of(
          stride->arguments,
          [&](uint32_t argument) {
            return facts.get(pointer.getOwner()->getArgument(argument))
                .isNonNegative;
          }))
    return false;

  std::optional<TensorMap::Number> extent =
      findHostExtent(parts[0].getExtents()[axis]);
  if (!extent) {
    if (!facts.get(index).isNonNegative ||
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
  auto root = cast<tile::ArrayType>(array.getType());
  if (!isKernelArgument(array) || root.getRank() != 0 || parts.empty() ||
      tile::getElementBytes(root.getElementType()) != elementBytes ||
      std::min(root.getAlign(), type.getAlign()) < maxVectorBytes ||
      shape.size() + 2 > TensorMap::maxRank)
    return false;
  pointer = cast<BlockArgument>(array);

  const tile::Quantity *unit =
      llvm::find(type.getStrides(), tile::Quantity::exactly(1));
  if (llvm::count(type.getStrides(), tile::Quantity::exactly(1)) != 1)
    return false;
  int64_t width = shape[unit - type.getStrides().begin()];
  return width * elementBytes >= Panels::minBytes &&
         load.getType().getNumElements() / width >= Panels::patternRows &&
         padsWithZero(load) &&
         (load.getInElements() ||
          llvm::all_of(load.getIndices(),
                       [](Value x) { return matchPattern(x, m_Zero()); })) &&
         !hasScalarProduct(load->getParentOfType<scf::ForOp>()) &&
         !containsAny(
             load->getParentOfType<tile::KernelOp>(),
             [&](Operation *op) { return tile::mayWrite(op, array); }) &&
         llvm::all_of(llvm::seq<unsigned>(shape.size()),
                      [&](unsigned axis) { return addAxis(axis); });
}

/// From the pointer, in bytes. Moves the coordinates of the sliding axes.
Value Window::findOffset(SmallVectorImpl<Value> &coordinates) {
  Type i64 = b.getI64Type();
  Value offset = getConstant(b, 0, i64);
  auto add = [&](Value count, Type element) {
    offset = b.createOrFold<arith::AddIOp>(
        offset,
        b.createOrFold<arith::MulIOp>(
            count, getConstant(b, tile::getElementBytes(element), i64)));
  };
  for (tile::SubarrayOp part : parts)
    add(part.getOffset(), part.getSource().getType().getElementType());
  for (unsigned axis : sliding) {
    Value first = resize(b, coordinates[axis], i64),
          inside = parts[0].getExtents()[axis];
    if (!matchPattern(first, m_Zero()))
      inside = arith::SubIOp::create(
          b, arith::MaxSIOp::create(b, resize(b, inside, i64), first), first);
    Value length = getConstant(b, shape[axis], inside.getType());
    Value start = arith::SubIOp::create(
        b, length, b.createOrFold<arith::MinUIOp>(inside, length));
    coordinates[axis] = resize(b, start, b.getI32Type());
    add(b.createOrFold<arith::MulIOp>(
            b.createOrFold<arith::SubIOp>(first, resize(b, start, i64)),
            resize(b, parts[0].getStrides()[axis], i64)),
        load.getType());
  }
  return offset;
}

Value Window::build(const TensorMap::Number &number) {
  Type type = b.getIntegerType(number.isNarrow ? 32 : 64);
  Value product = getConstant(
      b, number.isNarrow ? int32_t(number.factor) : number.factor, type);
  for (uint32_t argument : number.arguments)
    product = b.createOrFold<arith::MulIOp>(
        resize(b, pointer.getOwner()->getArgument(argument), type), product);
  return resize(b, product, b.getI64Type());
}

Value Window::buildArray() {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(pointer.getOwner());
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
  return tile::SubarrayOp::create(b, type, pointer,
                                  getConstant(b, 0, b.getI64Type()),
                                  extentValues, strideValues);
}

void Window::replaceLoad() {
  SmallVector<Value> coordinates(load.getIndices());
  SmallVector<int64_t> box(shape);
  Value offset = findOffset(coordinates);
  if (!matchPattern(offset, m_Zero()))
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
