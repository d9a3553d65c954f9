// `tl.dot` and `tl.dot_scaled`.

#include "Values/Products.h"
#include "Triton/Arithmetic.h"
#include "Triton/Triton.h"
#include "Values/Arithmetic.h"
#include "Values/Conversions.h"
#include "tilec/Dialect/Tile/Ops.h"

#include "llvm/ADT/StringSwitch.h"

using llvm::StringRef;

namespace tilec::frontend::triton {

/// Whether a product of float32 may use only the bits of tfloat32. Every other
/// precision is met by a true float32 product.
static FailureOr<bool> allowsTF32(Call &call) {
  std::string precision =
      TRY(getChoice(call, "input_precision", "tf32 tf32x3 ieee bf16x3 bf16x6"))
          .str();
  if (!precision.empty() && !call.isNone("allow_tf32"))
    return call.reject("allow_tf32", "None, if there is an input_precision,");
  if (precision.empty())
    precision = call.b.hints.dotPrecision;
  if (precision.empty())
    return isNVIDIA(call.b) &&
           (call.isNone("allow_tf32") || TRY(getFlag(call, "allow_tf32")));
  return isNVIDIA(call.b) && precision == "tf32";
}

/// `x @ y` added to the argument `acc`, or else to zeros of `dtype`.
static FailureOr<Value> accumulate(Call &call, const Tile &x, const Tile &y,
                                   DType dtype, bool isFast) {
  if (!call.isNone("acc"))
    return buildMma(call.b, x, y, TRY(call.getTile("acc")), isFast);
  Shape shape(x.getShape());
  shape.back() = y.getShape().back();
  TRY(call.b.checkSize(shape));
  return buildMma(call.b, x, y,
                  call.b.broadcast(Tile::getConstant(false, dtype), shape),
                  isFast);
}

static FailureOr<Tile> getMatrices(Call &call, StringRef name) {
  Tile tile = TRY(call.getTile(name));
  if (tile.getRank() < 2)
    return call.reject(name, "a tile of rank 2 or more");
  return tile;
}

static FailureOr<Value> callDot(Call &call) {
  using enum DType;
  Builder &b = call.b;
  Tile x = TRY(getMatrices(call, "input")), y = TRY(getMatrices(call, "other"));
  bool areBytes = isRestricted(x.dtype) && isRestricted(y.dtype);
  if (x.dtype != y.dtype && !areBytes)
    return b.fail(ErrorKind::Type,
                  "dot() needs operands of one dtype, not {0} and {1}", x.dtype,
                  y.dtype);
  DType sums = TRY(call.getDType("out_dtype"));
  if (isInteger(x.dtype) || x.dtype == Float64)
    sums = isInteger(x.dtype) ? Int32 : Float64;
  else if (sums != Float32 && sums != Float16)
    return call.reject("out_dtype", "float32 or float16");
  else if (x.dtype == Float32 || x.dtype == BFloat16)
    sums = Float32;

  if (TRY(allowsTF32(call)) && x.dtype == Float32) {
    x = buildBitcast(b, x, TFloat32);
    y = buildBitcast(b, y, TFloat32);
  }
  // float16 holds every float of 8 bits exactly.
  if (areBytes &&
      (x.dtype != y.dtype || !isa<mlir::FloatType>(b.getType(x.dtype)))) {
    x = convert(b, x, Float16);
    y = convert(b, y, Float16);
  }
  return accumulate(call, x, y, sums,
                    getBitWidth(x.dtype) == 8 && isFloat(x.dtype) &&
                        call.isNone("max_num_imprecise_acc"));
}

/// The two values in each byte, side by side along `axis`, the low one first.
static FailureOr<Tile> unpackNibbles(Builder &b, const Tile &bytes,
                                     size_t axis) {
  Shape shape(bytes.getShape()), pairs = shape;
  pairs.insert(pairs.begin() + axis + 1, 1);
  shape[axis] *= 2;
  TRY(b.checkSize(shape));
  Shape counts(pairs.size(), 1);
  counts[axis + 1] = 2;
  Tile positions = Tile::get(b.create<tile::IotaOp>(b.getType(DType::Int32, 2)),
                             DType::Int32);
  Tile shifts =
      TRY(buildBinary(b, Operator::Mul, convert(b, positions, DType::UInt8),
                      Tile::getLoose(Integer(4))));
  Tile both = TRY(
      buildBinary(b, Operator::BitAnd,
                  TRY(buildBinary(b, Operator::RShift, b.reshape(bytes, pairs),
                                  b.reshape(shifts, counts))),
                  Tile::getLoose(Integer(15))));
  return buildBitcast(b, b.reshape(both, shape), DType::Float4E2M1FN);
}

/// The operand `side`, which is "lhs" or "rhs", in the dtype of its format.
static FailureOr<Tile> decode(Call &call, const std::string &side) {
  using enum DType;
  Builder &b = call.b;
  Tile operand = TRY(getMatrices(call, side));
  StringRef format =
      TRY(getChoice(call, side + "_format", "e2m1 e4m3 e5m2 bf16 fp16"));
  DType dtype = llvm::StringSwitch<DType>(format)
                    .Case("e4m3", Float8E4M3FN)
                    .Case("e5m2", Float8E5M2)
                    .Case("bf16", BFloat16)
                    .Case("fp16", Float16)
                    .Default(UInt8);
  if (format.empty() ||
      (operand.dtype != dtype &&
       operand.dtype != getIntegerDType(getBitWidth(dtype), false)))
    return call.reject(side, "its format's dtype, or the unsigned integer of "
                             "that width,");
  if (format != "e2m1")
    return buildBitcast(b, operand, dtype);
  bool packsLastAxis = TRY(getFlag(call, side + "_k_pack")) == (side == "lhs");
  return unpackNibbles(b, operand, operand.getRank() - 2 + packsLastAxis);
}

/// `operand` times the scales of `side`, which have k last on either side.
static FailureOr<Tile> scale(Call &call, const std::string &side,
                             const Tile &operand, DType dtype) {
  Builder &b = call.b;
  std::string name = side + "_scale";
  if (call.isNone(name))
    return convert(b, operand, dtype);
  Tile scales = TRY(getMatrices(call, name));
  if (scales.dtype != DType::UInt8 && scales.dtype != DType::Float8E4M3FN)
    return call.reject(name, "uint8 or float8e4nv");
  int64_t size = scales.dtype == DType::UInt8 ? 32 : 16;
  if (scales.dtype == DType::UInt8)
    scales = buildBitcast(b, scales, DType::Float8E8M0FNU);

  size_t k = scales.getRank() - (side == "lhs" ? 1 : 2);
  Shape axes = llvm::to_vector<4>(llvm::seq<int64_t>(scales.getRank()));
  std::swap(axes[k], axes.back());
  // bfloat16 has the range of any scale.
  DType working = dtype == DType::BFloat16 ? dtype : DType::Float32;
  scales =
      b.permute(dropSign(b, scales.dtype, convert(b, scales, working)), axes);
  Shape covered(scales.getShape()), blocks = covered;
  covered[k] *= size;
  if (operand.getShape() != ShapeRef(covered))
    return call.reject(
        name,
        llvm::formatv("one scale for every {0} elements along k", size).str());
  blocks.insert(blocks.begin() + k + 1, 1);
  scales = b.reshape(scales, blocks);
  blocks[k + 1] = size;
  return convert(b,
                 buildScaling(b, convert(b, operand, working),
                              b.reshape(b.broadcast(scales, blocks), covered)),
                 dtype);
}

static FailureOr<Value> callDotScaled(Call &call) {
  if (TRY(call.getDType("out_dtype")) != DType::Float32)
    return call.reject("out_dtype", "float32");
  Tile x = TRY(decode(call, "lhs")), y = TRY(decode(call, "rhs"));
  DType dtype = x.dtype == DType::Float16 || y.dtype == DType::Float16
                    ? DType::Float16
                    : DType::BFloat16;
  x = TRY(scale(call, "lhs", x, dtype));
  y = TRY(scale(call, "rhs", y, dtype));
  return accumulate(call, x, y, DType::Float32, /*isFast=*/false);
}

llvm::ArrayRef<Builtin> getProductBuiltins() {
  static constexpr Builtin rows[] = {
      {TL("dot"),
       "input, other, acc=None, input_precision=None, allow_tf32=None, "
       "max_num_imprecise_acc=None, out_dtype=float32",
       callDot},
      {TL("dot_scaled"),
       "lhs, lhs_scale, lhs_format, rhs, rhs_scale, rhs_format, acc=None, "
       "fast_math=False, lhs_k_pack=True, rhs_k_pack=True, out_dtype=float32",
       callDotScaled}};
  return rows;
}

} // namespace tilec::frontend::triton
