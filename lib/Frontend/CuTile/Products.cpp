// Matrix products.

#include "CuTile/CuTile.h"

#include "Values/Arithmetic.h"
#include "Values/Products.h"

namespace tilec::frontend {

static bool isFloat8Operand(DType dtype) {
  using enum DType;
  return llvm::is_contained(
      {Float8E4M3FN, Float8E5M2, Float8E4M3FNUZ, Float8E5M2FNUZ}, dtype);
}

static FailureOr<Value> callMma(Call &call) {
  Tile x = TRY(call.getTile("x")), y = TRY(call.getTile("y"));
  Tile accumulator = TRY(call.getTile("acc"));
  bool isFast = TRY(call.getBool("use_fast_acc"));
  if (isFast && !isFloat8Operand(x.dtype))
    return call.reject("use_fast_acc",
                       "False, unless the operands are float8,");
  return buildMma(call.b, x, y, accumulator, isFast);
}

static FailureOr<Value> callMatMul(Call &call) {
  Tile x = TRY(call.getTile("x")), y = TRY(call.getTile("y"));
  return buildMatMul(call.b, x, y);
}

/// How many elements one scale may cover; none if the dtypes do not go
/// together.
static Shape getBlockSizes(DType operand, DType scale) {
  if (isFloat8Operand(operand) && scale == DType::Float8E8M0FNU)
    return {32};
  if (operand != DType::Float4E2M1FN)
    return {};
  if (scale == DType::Float8E8M0FNU || scale == DType::Float8E5M3FNU)
    return {16, 32};
  return scale == DType::Float8E4M3FN ? Shape{16} : Shape{};
}

/// An operand times its scales, each of which covers a block along k. The
/// product has at most six significant bits, so bfloat16 holds it exactly.
static FailureOr<Tile> buildScaled(Call &call, llvm::StringRef name,
                                   llvm::StringRef scaleName,
                                   unsigned axesAfterK) {
  Builder &b = call.b;
  Tile operand = TRY(call.getTile(name)), scale = TRY(call.getTile(scaleName));
  if (operand.getRank() != 2 && operand.getRank() != 3)
    return call.reject(name, "a tile of rank 2 or 3");
  auto place = call.at(scaleName);
  Shape sizes = getBlockSizes(operand.dtype, scale.dtype);
  if (sizes.empty())
    return b.fail(ErrorKind::Type, "{0} cannot be scaled by {1}", operand.dtype,
                  scale.dtype);

  size_t k = operand.getRank() - 1 - axesAfterK;
  const int64_t *size = llvm::find_if(sizes, [&](int64_t candidate) {
    Shape expected(operand.getShape());
    expected[k] /= candidate;
    return scale.getShape() == ShapeRef(expected);
  });
  if (size == sizes.end())
    return b.fail(ErrorKind::Type,
                  "scales of shape {0} do not fit an operand of shape {1}, "
                  "which needs one for every {2}{3} elements of axis {4}",
                  scale.getShape(), operand.getShape(),
                  sizes.size() > 1 ? "16 or " : "", sizes.back(), k);

  Shape blocks(scale.getShape());
  blocks.insert(blocks.begin() + k + 1, 1);
  scale = b.reshape(
      dropSign(b, scale.dtype, TRY(b.convert(scale, DType::BFloat16))), blocks);
  blocks[k + 1] = *size;
  return buildScaling(
      b, TRY(b.convert(operand, DType::BFloat16)),
      b.reshape(b.broadcast(scale, blocks), operand.getShape()));
}

static FailureOr<Value> callMmaScaled(Call &call) {
  for (auto [left, right] : {std::pair("x", "y"), {"x_scale", "y_scale"}}) {
    DType dtype = TRY(call.getTile(left)).dtype;
    if (TRY(call.getTile(right)).dtype != dtype)
      return call.reject(
          right,
          llvm::formatv("{0}, as '{1}' is,", getName(dtype), left).str());
  }
  Tile accumulator = TRY(call.getTile("acc"));
  if (accumulator.dtype != DType::Float32)
    return call.reject("acc", "a float32 tile");
  Tile x = TRY(buildScaled(call, "x", "x_scale", 0));
  Tile y = TRY(buildScaled(call, "y", "y_scale", 1));
  return buildMma(call.b, x, y, accumulator);
}

llvm::ArrayRef<Builtin> getProductBuiltins() {
  static constexpr Builtin rows[] = {
      {"tilec.mma", "x, y, /, acc, *, use_fast_acc=False", callMma},
      {"tilec.mma_scaled", "x, x_scale, y, y_scale, /, acc", callMmaScaled},
      {"tilec.matmul", "x, y, /", callMatMul}};
  return rows;
}

} // namespace tilec::frontend
