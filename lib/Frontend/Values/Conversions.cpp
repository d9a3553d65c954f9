// Promotion and conversion, the Builder's own included.

#include "Values/Conversions.h"

#include "Values/Fold.h"
#include "tilec/Support/ByteFloat.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

namespace arith = mlir::arith;

namespace tilec::frontend {

using tile::Rounding;

LogicalResult Builder::checkSupported(DType dtype) {
  if (getBitWidth(dtype) < 8)
    return fail(ErrorKind::Type,
                "an argument cannot have the dtype {0}; pass uint8, and use "
                "ct.unpack_from_bytes",
                dtype);
  return llvm::success();
}

static std::optional<DType> findCommonDType(DType first, DType second) {
  if (first != second && (isRestricted(first) || isRestricted(second)))
    return std::nullopt;
  if (getCategory(first) != getCategory(second))
    return getCategory(first) > getCategory(second) ? first : second;
  if (first != second && (getBitWidth(first) == getBitWidth(second) ||
                          isSignedInteger(first) != isSignedInteger(second)))
    return std::nullopt;
  return getBitWidth(first) > getBitWidth(second) ? first : second;
}

LogicalResult Builder::checkUnsaturated(const Tile &tile, DType dtype) {
  const ByteFloat *format = ByteFloat::get(dtype);
  if (!format || !tile.isConstant())
    return llvm::success();
  double size = std::abs(toDouble(tile.number));
  double largest = format->decode(format->largest);
  if (size > largest && !(std::isinf(size) && format->hasInfinity))
    return fail(ErrorKind::Value,
                "the constant {0} does not fit in {1}, whose largest finite "
                "value is {2}",
                tile.number, dtype, Number(largest));
  return llvm::success();
}

FailureOr<DType> Builder::promote(const Tile &left, const Tile &right) {
  if (left.isLoose != right.isLoose &&
      (getCategory(left.dtype) == getCategory(right.dtype) ||
       isRestricted(left.dtype) || isRestricted(right.dtype))) {
    const Number &number = left.isLoose ? left.number : right.number;
    DType dtype = left.isLoose ? right.dtype : left.dtype;
    if (isInteger(dtype) && !fits(toInteger(number), dtype))
      return fail(ErrorKind::Value, "the constant {0} does not fit in {1}",
                  number, dtype);
    TRY(checkUnsaturated(left.isLoose ? left : right, dtype));
    return dtype;
  }
  if (std::optional<DType> common = findCommonDType(left.dtype, right.dtype))
    return *common;
  return fail(ErrorKind::Type,
              "{0} and {1} have no common dtype; convert one with astype",
              left.dtype, right.dtype);
}

static Tile emitFloatConversion(Builder &b, const Tile &tile, DType dtype,
                                Rounding rounding = Rounding::NearestEven) {
  return Tile::get(b.create<tile::ConvertOp>(b.getType(dtype, tile.getShape()),
                                             b.materialize(tile), tile.dtype,
                                             dtype, rounding),
                   dtype);
}

mlir::Value Builder::emitConversion(const Tile &tile, DType dtype) {
  if (tile.dtype != dtype &&
      (isRestricted(tile.dtype) || isRestricted(dtype))) {
    if (isFloat(tile.dtype) && isFloat(dtype))
      return emitFloatConversion(*this, tile, dtype).ir;
    return emitConversion(
        Tile::get(emitConversion(tile, DType::Float32), DType::Float32), dtype);
  }
  mlir::Type type = getType(dtype, tile.getShape());
  bool isSigned = isSignedInteger(tile.dtype);
  if (type == tile.ir.getType())
    return tile.ir;
  if (dtype == DType::Bool) {
    mlir::Value zero =
        materialize(Tile::getConstant(false, tile.dtype), tile.getShape());
    if (isFloat(tile.dtype))
      return create<arith::CmpFOp>(arith::CmpFPredicate::UNE, tile.ir, zero);
    return create<arith::CmpIOp>(arith::CmpIPredicate::ne, tile.ir, zero);
  }
  if (isFloat(tile.dtype) && isFloat(dtype)) {
    if (getBitWidth(tile.dtype) < getBitWidth(dtype))
      return create<arith::ExtFOp>(type, tile.ir);
    // float16 and bfloat16 meet in float32, which holds both.
    return create<arith::TruncFOp>(type,
                                   getBitWidth(tile.dtype) == getBitWidth(dtype)
                                       ? emitConversion(tile, DType::Float32)
                                       : tile.ir);
  }
  if (isFloat(tile.dtype) && isSignedInteger(dtype))
    return create<arith::FPToSIOp>(type, tile.ir);
  if (isFloat(tile.dtype))
    return create<arith::FPToUIOp>(type, tile.ir);
  if (isFloat(dtype) && isSigned)
    return create<arith::SIToFPOp>(type, tile.ir);
  if (isFloat(dtype))
    return create<arith::UIToFPOp>(type, tile.ir);
  if (getBitWidth(tile.dtype) > getBitWidth(dtype))
    return create<arith::TruncIOp>(type, tile.ir);
  if (isSigned)
    return create<arith::ExtSIOp>(type, tile.ir);
  return create<arith::ExtUIOp>(type, tile.ir);
}

FailureOr<Tile> Builder::convert(const Tile &tile, DType dtype) {
  if (tile.wide && dtype == DType::Float64)
    return Tile::get(tile.wide, dtype);
  if (!tile.isConstant())
    return Tile::get(emitConversion(tile, dtype), dtype);
  double value = toDouble(tile.number);
  const ByteFloat *format = ByteFloat::get(dtype);
  if (format ? (std::signbit(value) && !format->hasSign) ||
                   (std::isnan(value) && !format->hasNaN())
             : isInteger(dtype) && !std::isfinite(value))
    return fail(ErrorKind::Value, "{0} cannot be converted to {1}", tile.number,
                dtype);
  return Tile::getConstant(tile.number, dtype);
}

FailureOr<Tile> Builder::addWide(
    Tile result, llvm::ArrayRef<Tile> operands,
    llvm::function_ref<FailureOr<Tile>(llvm::ArrayRef<Tile>)> compute) {
  auto isExact = [](const Tile &operand) {
    return operand.wide || operand.isLoose || !isFloat(operand.dtype);
  };
  if (result.dtype != DType::Float32 || result.getRank() != 0 ||
      result.isConstant() ||
      llvm::none_of(operands, std::mem_fn(&Tile::wide)) ||
      !llvm::all_of(operands, isExact))
    return result;

  mlir::Block &block = *ops.getInsertionBlock();
  mlir::Operation *last = block.empty() ? nullptr : &block.back();
  llvm::SmallVector<Tile, 2> widened;
  for (const Tile &operand : operands)
    widened.push_back(TRY(convert(operand, DType::Float64)));
  result.wide = TRY(compute(widened)).ir;
  for (mlir::Operation &op : llvm::reverse(block)) {
    if (&op == last)
      break;
    spare.insert(op.result_begin(), op.result_end());
  }
  return result;
}

FailureOr<Tile> Builder::convertImplicitly(const Tile &tile, DType dtype,
                                           llvm::StringRef role) {
  bool isAllowed = findCommonDType(tile.dtype, dtype) == dtype;
  if (tile.isLoose && dtype == DType::Bool)
    isAllowed = !isFloat(tile.dtype) && (tile.is(0) || tile.is(1));
  else if (tile.isLoose)
    isAllowed = TRY(promote(tile, Tile::getConstant(false, dtype))) == dtype;
  if (isAllowed)
    return convert(tile, dtype);
  (void)fail(ErrorKind::Type,
             "{0} is {1}, which is not converted to {2} implicitly", role, tile,
             dtype);
  return note("convert it with ct.astype(..., ct.{0})", dtype);
}

llvm::StringRef getMemberName(Rounding rounding) {
  // In the order of the enumeration.
  return std::array{
      "RN", "RZ", "RM", "RP", "RA", "FULL", "APPROX"}[unsigned(rounding)];
}

static bool canConvert(DType from, DType to, Rounding rounding) {
  using enum DType;
  if (to == Float8E8M0FNU)
    return rounding == Rounding::Zero || rounding == Rounding::Up;
  if (!tile::canRound(to, rounding))
    return false;
  if (rounding <= Rounding::Zero || to == Float64)
    return true;
  if (from == Float8E8M0FNU || to == BFloat16)
    return false;
  if (to == Float16)
    return getBitWidth(from) < 32 && from != Float8E5M3FNU;
  return rounding == Rounding::NearestAway ? from != Float64 : to == Float32;
}

FailureOr<Tile> buildFloatConversion(Builder &b, const Tile &tile, DType dtype,
                                     Rounding rounding) {
  if (tile.dtype == dtype)
    return b.convert(tile, dtype);
  if (!canConvert(tile.dtype, dtype, rounding)) {
    llvm::SmallVector<llvm::StringRef> modes;
    for (unsigned value = 0; value <= unsigned(Rounding::NearestAway); ++value)
      if (canConvert(tile.dtype, dtype, Rounding(value)))
        modes.push_back(getMemberName(Rounding(value)));
    return b.fail(ErrorKind::Type,
                  "{0} is not converted to {1} with the rounding mode {2}; use "
                  "{3}",
                  tile.dtype, dtype, getMemberName(rounding),
                  llvm::join(modes, " or "));
  }
  if (rounding == Rounding::NearestEven)
    return b.convert(tile, dtype);
  Tile source = tile.isLoose ? TRY(b.convert(tile, DType::Float64)) : tile;
  return emitFloatConversion(b, source, dtype, rounding);
}

Tile buildBitcast(Builder &b, const Tile &tile, DType dtype) {
  // The IR's tf32 has 19 bits, so it passes as the float32 that holds it.
  if (tile.dtype == DType::TFloat32 && dtype != tile.dtype)
    return buildBitcast(b, emitFloatConversion(b, tile, DType::Float32), dtype);
  if (dtype == DType::TFloat32 && dtype != tile.dtype)
    return emitFloatConversion(b, buildBitcast(b, tile, DType::Float32), dtype,
                               Rounding::Zero);
  mlir::Value result = b.materialize(tile);
  if (mlir::Type type = b.getType(dtype, tile.getShape());
      type != result.getType())
    result = b.create<arith::BitcastOp>(type, result);
  return Tile::get(result, dtype);
}

} // namespace tilec::frontend
