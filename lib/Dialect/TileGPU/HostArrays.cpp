#include "tilec/Dialect/TileGPU/HostArrays.h"
#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilec;

constexpr unsigned maxDepth = 6;

static std::optional<TensorMap::Input> findInput(Value value) {
  TensorMap::Input input;
  if (auto extent = value.getDefiningOp<tile::ExtentOp>()) {
    input = {0, TensorMap::Input::Extent, uint8_t(extent.getAxis())};
    value = extent.getArray();
  } else if (auto stride = value.getDefiningOp<tile::StrideOp>()) {
    input = {0, TensorMap::Input::Stride, uint8_t(stride.getAxis())};
    value = stride.getArray();
  }
  if (!tile::isKernelArgument(value) ||
      !llvm::isUInt<16>(cast<BlockArgument>(value).getArgNumber()))
    return std::nullopt;
  input.argument = cast<BlockArgument>(value).getArgNumber();
  return input;
}

/// Multiplies `number` by `value`, modulo its width.
static bool multiply(TensorMap::Number &number, Value value, unsigned depth) {
  unsigned bits = value.getType().getIntOrFloatBitWidth();
  if (bits < 32 || depth == maxDepth)
    return false;
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant))) {
    number.factor = (constant.sext(64) * number.factor).getSExtValue();
    return true;
  }
  if (std::optional<TensorMap::Input> input = findInput(value)) {
    number.inputs.push_back(*input);
    return true;
  }
  Operation *op = value.getDefiningOp();
  return isa_and_present<arith::MulIOp, arith::ExtSIOp, arith::TruncIOp>(op) &&
         (number.isNarrow || bits == 64) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return multiply(number, operand, depth + 1);
         });
}

std::optional<TensorMap::Number> tilegpu::findHostNumber(Value scalar) {
  if (auto wide = scalar.getDefiningOp<arith::ExtSIOp>())
    scalar = wide.getIn();
  TensorMap::Number number{.isNarrow = scalar.getType().isInteger(32)};
  return multiply(number, scalar, 0) ? std::optional(number) : std::nullopt;
}

std::optional<TensorMap::Number> tilegpu::findHostExtent(Value scalar) {
  if (auto clamp = scalar.getDefiningOp<arith::MaxSIOp>();
      clamp && matchPattern(clamp.getRhs(), m_Zero()))
    scalar = clamp.getLhs();
  std::optional<TensorMap::Number> number = findHostNumber(scalar);
  bool fits = number && (number->isNarrow || (number->inputs.empty() &&
                                              llvm::isInt<32>(number->factor)));
  return fits ? number : std::nullopt;
}

std::optional<TensorMap> tilegpu::findHostArray(Value array) {
  auto part = array.getDefiningOp<tile::SubarrayOp>();
  Value whole = part ? part.getSource() : array;
  if (!isKernelArgument(whole))
    return std::nullopt;
  auto type = cast<tile::ArrayType>(whole.getType());
  TensorMap map{cast<BlockArgument>(whole).getArgNumber()};
  if (!part)
    return type.getIndex() == 32 ? std::optional(map) : std::nullopt;

  if (!matchPattern(part.getOffset(), m_Zero()) ||
      tile::getElementBytes(type.getElementType()) !=
          tile::getElementBytes(part.getType().getElementType()))
    return std::nullopt;
  for (auto [x, y] : llvm::zip_equal(part.getExtents(), part.getStrides())) {
    std::optional<TensorMap::Number> extent = findHostExtent(x),
                                     stride = findHostNumber(y);
    if (!extent || !stride)
      return std::nullopt;
    map.axes.push_back({*extent, *stride});
  }
  return map;
}
