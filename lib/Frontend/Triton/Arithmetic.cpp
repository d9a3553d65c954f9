#include "Triton/Arithmetic.h"

#include "Triton/Triton.h"
#include "Values/Arithmetic.h"
#include "Values/FloatMode.h"
#include "Values/Fold.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cfloat>
#include <cmath>

namespace arith = mlir::arith;

namespace tilec::frontend::triton {

using enum Operator;

DType getIntegerDType(unsigned bits, bool isSigned) {
  using enum DType;
  constexpr DType dtypes[][2] = {
      {UInt8, Int8}, {UInt16, Int16}, {UInt32, Int32}, {UInt64, Int64}};
  return dtypes[llvm::Log2_32(bits / 8)][isSigned];
}

Tile toTensor(const Tile &tile) {
  if (!tile.isLoose)
    return tile;
  DType dtype = tile.dtype;
  double size = std::abs(toDouble(tile.number));
  if (dtype == DType::Int64 && fits(toInteger(tile.number), DType::UInt32))
    dtype = DType::UInt32;
  if (isFloat(dtype) && std::isfinite(size) && size != 0 &&
      (size < FLT_MIN || size > FLT_MAX))
    dtype = DType::Float64;
  return Tile::getConstant(tile.number, dtype);
}

/// What a GPU makes of a float that an integer dtype may not hold.
static Tile saturate(double value, DType dtype) {
  unsigned bits = getBitWidth(dtype) - isSignedInteger(dtype);
  Integer highest = (Integer(1) << bits) - 1;
  Integer lowest = isSignedInteger(dtype) ? -highest - 1 : 0;
  Integer whole =
      std::isnan(value) ? 0 : toInteger(std::clamp(value, -0x1p70, 0x1p70));
  return Tile::getConstant(std::clamp(whole, lowest, highest), dtype);
}

Tile convert(Builder &b, const Tile &tile, DType dtype) {
  if (tile.isConstant() && isFloat(tile.dtype) && isInteger(dtype))
    return saturate(toDouble(tile.number), dtype);
  Tile source = tile;
  source.wide = nullptr;
  if (source.isConstant() && isRestricted(dtype) && b.canEmit() &&
      !(toDouble(source.number) >= 0))
    source = Tile::get(b.materialize(toTensor(source)), toTensor(source).dtype);
  return source.isConstant() ? Tile::getConstant(source.number, dtype)
                             : *b.convert(source, dtype);
}

Tile widenBFloat(Builder &b, const Tile &tile) {
  return tile.dtype == DType::BFloat16 ? convert(b, tile, DType::Float32)
                                       : tile;
}

static bool divides(Operator op) {
  return op == TrueDiv || op == FloorDiv || op == Mod;
}

/// Bools, then integers, then floats.
static DTypeCategory getKind(DType dtype) {
  return std::min(getCategory(dtype), DTypeCategory::Float);
}

static unsigned countBits(DType dtype) {
  return dtype == DType::Bool ? 1 : getBitWidth(dtype);
}

/// As in C, but that nothing widens to 32 bits first. A bool has no sign.
static FailureOr<DType> joinIntegers(Builder &b, Operator op, DType first,
                                     DType second) {
  if (divides(op) && isSignedInteger(first) != isSignedInteger(second))
    return b.fail(ErrorKind::Type,
                  "Cannot use '{0}' on {1} and {2} because they have different "
                  "signedness; convert one of them",
                  op, first, second);
  auto rank = [](DType dtype) {
    return std::pair(countBits(dtype), !isSignedInteger(dtype));
  };
  return rank(first) > rank(second) ? first : second;
}

static FailureOr<DType> join(Builder &b, Operator op, DType first,
                             DType second) {
  using enum DType;
  for (DType wide : {Float64, Float32, Float16})
    if (first == wide || second == wide)
      return wide;
  if (first == second)
    return first;
  if (first == BFloat16 || second == BFloat16)
    return Float32;
  if (isFloat(first) && isFloat(second))
    return Float16;
  if (isFloat(first) || isFloat(second))
    return b.fail(ErrorKind::Type,
                  "{0} and {1} have no common dtype; convert one of them",
                  first, second);
  return joinIntegers(b, op, first, second);
}

FailureOr<std::pair<Tile, Tile>> promote(Builder &b, Operator op,
                                         const Tile &left, const Tile &right) {
  const Tile &constant = left.isLoose ? left : right;
  const Tile &other = left.isLoose ? right : left;
  DType dtype = other.dtype;
  if (left.isLoose == right.isLoose || getKind(constant.dtype) > getKind(dtype))
    dtype = TRY(join(b, op, toTensor(left).dtype, toTensor(right).dtype));
  if (divides(op) && isFloat(dtype) && getBitWidth(dtype) < 32)
    dtype = DType::Float32;
  for (const Tile *operand : {&left, &right})
    if (operand->isLoose && isInteger(dtype) &&
        !fits(toInteger(operand->number), dtype))
      return b.fail(ErrorKind::Value,
                    "the constant {0} is out of range for {1}", operand->number,
                    dtype);
  return std::pair(convert(b, left, dtype), convert(b, right, dtype));
}

static FailureOr<Tile> divideFloats(Builder &b, Operator op, const Tile &x,
                                    const Tile &y) {
  if (x.isConstant() && y.isConstant()) {
    double top = toDouble(x.number), bottom = toDouble(y.number);
    return Tile::getConstant(op == Mod ? std::fmod(top, bottom) : top / bottom,
                             x.dtype);
  }
  if (op == Mod)
    return buildOnBoth<arith::RemFOp>(b, x, y);
  FloatMode mode;
  if (isNVIDIA(b) && x.dtype == DType::Float32)
    mode.rounding = tile::Rounding::Full;
  return buildArithmetic(b, TrueDiv, x, y, mode);
}

/// Towards zero.
static FailureOr<Tile> divideIntegers(Builder &b, Operator op, const Tile &x,
                                      const Tile &y) {
  if (x.isConstant() && y.isConstant() && !y.is(0)) {
    Integer top = toInteger(x.number), bottom = toInteger(y.number);
    return Tile::getConstant(op == Mod ? top % bottom : top / bottom, x.dtype);
  }
  if (isSignedInteger(x.dtype))
    return op == Mod ? buildOnBoth<arith::RemSIOp>(b, x, y)
                     : buildOnBoth<arith::DivSIOp>(b, x, y);
  return op == Mod ? buildOnBoth<arith::RemUIOp>(b, x, y)
                   : buildOnBoth<arith::DivUIOp>(b, x, y);
}

/// `isArithmetic` says whether a shift to the right copies the highest bit.
static FailureOr<Tile> shift(Builder &b, Operator op, const Tile &x,
                             const Tile &y, bool isArithmetic) {
  DType working = getIntegerDType(getBitWidth(x.dtype), isArithmetic);
  Tile value = convert(b, x, working), count = convert(b, y, working);
  if (count.isConstant() && (toInteger(count.number) < 0 ||
                             toInteger(count.number) >= getBitWidth(working)))
    count = Tile::get(b.materialize(count), working);
  return convert(b, TRY(buildBinary(b, op, value, count)), x.dtype);
}

/// The operands have one dtype, which has arithmetic.
static FailureOr<Tile> computeAlike(Builder &b, Operator op, const Tile &x,
                                    const Tile &y, bool isArithmetic) {
  if (op == LShift || op == RShift)
    return shift(b, op, x, y, isArithmetic);
  if (op == TrueDiv && !isFloat(x.dtype))
    return divideFloats(b, op, convert(b, x, DType::Float32),
                        convert(b, y, DType::Float32));
  if (divides(op))
    return isFloat(x.dtype) ? divideFloats(b, op, x, y)
                            : divideIntegers(b, op, x, y);
  return buildBinary(b, op, x, y);
}

FailureOr<Tile> compute(Builder &b, Operator op, const Tile &left,
                        const Tile &right) {
  if (op == And || op == Or)
    return buildBinary(b, op == And ? BitAnd : BitOr,
                       convert(b, left, DType::Bool),
                       convert(b, right, DType::Bool));
  if (op == MatMul || (op == Pow && !(left.isConstant() && right.isConstant())))
    return b.fail(ErrorKind::Type, "'{0}' does not take tensors; use {1}", op,
                  llvm::StringRef(op == Pow ? "libdevice.pow" : "tl.dot"));
  if (left.isLoose && right.isLoose)
    return buildBinary(b, op, left, right);
  if (op == Min || op == Max)
    return computeExtreme(b, op, left, right);

  // A constant keeps its own dtype in a comparison.
  bool compares = op >= Eq && op <= Ge;
  auto [x, y] = TRY(compares ? promote(b, op, toTensor(left), toTensor(right))
                             : promote(b, op, left, right));
  bool isBitwise = op >= LShift && op <= BitXor;
  if (isFloat(x.dtype) && (isBitwise || op == FloorDiv))
    return b.fail(ErrorKind::Type,
                  "invalid operands of type {0} and {1}: '{2}' takes integers",
                  left.dtype, right.dtype, op);
  if (compares || (isBitwise && op >= BitAnd))
    return buildBinary(b, op, x, y);

  // Bools and floats of 8 bits are computed in a wider dtype.
  DType dtype = x.dtype;
  DType working = dtype == DType::Bool  ? DType::UInt8
                  : isRestricted(dtype) ? DType::Float32
                                        : dtype;
  Tile result =
      TRY(computeAlike(b, op, convert(b, x, working), convert(b, y, working),
                       isSignedInteger((left.isLoose ? right : left).dtype)));
  if (working == dtype || op == TrueDiv)
    return result;
  if (dtype == DType::Bool)
    result = TRY(buildBinary(b, BitAnd, result, Tile::getLoose(Integer(1))));
  return convert(b, result, dtype);
}

FailureOr<Tile> computeUnary(Builder &b, Operator op, const Tile &operand) {
  if (op == Invert && operand.dtype == DType::Bool)
    return operand.isLoose ? Tile::getLoose(~toInteger(operand.number))
                           : buildUnary(b, Not, operand);
  if (op == Neg && !operand.isLoose)
    return compute(b, Sub, Tile::getConstant(false, operand.dtype), operand);
  return op == Pos ? operand : buildUnary(b, op, operand);
}

FailureOr<Tile> computeExtreme(Builder &b, Operator op, const Tile &left,
                               const Tile &right, bool propagatesNaN) {
  auto [x, y] = TRY(promote(b, op, widenBFloat(b, toTensor(left)),
                            widenBFloat(b, toTensor(right))));
  if (x.dtype == DType::Bool)
    return buildBinary(b, op == Min ? BitAnd : BitOr, x, y);
  DType working = isRestricted(x.dtype) ? DType::Float32 : x.dtype;
  Tile result =
      TRY(buildArithmetic(b, op, convert(b, x, working), convert(b, y, working),
                          {.propagatesNaN = propagatesNaN}));
  return convert(b, result, x.dtype);
}

} // namespace tilec::frontend::triton
