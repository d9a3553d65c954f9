// Changing the dtype of a tile, by value or by bits.

#include "CuTile/CuTile.h"

#include "CuTile/Rounding.h"
#include "Values/Arithmetic.h"
#include "Values/Conversions.h"
#include "Values/Fold.h"
#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Math/IR/Math.h"

namespace tilec::frontend {

/// A float that truncates to the integer which `rounding_mode` makes of `x`.
static FailureOr<Tile> roundToWhole(Call &call, Tile x) {
  Builder &b = call.b;
  llvm::StringRef mode = TRY(call.getMember("rounding_mode", "RoundingMode"));
  if (mode == "RZ" || mode == "RZI")
    return x;
  if (isRestricted(x.dtype))
    x = TRY(b.convert(x, DType::Float32));
  auto apply = [&]<typename Op>(Op, double (*fold)(double)) -> FailureOr<Tile> {
    if (!x.isConstant())
      return buildOnFloat<Op>(b, x);
    return Tile::getLoose(fold(toDouble(x.number)));
  };
  if (mode == "RN")
    return apply(mlir::math::RoundEvenOp(), std::nearbyint);
  if (mode == "RA")
    return apply(mlir::math::RoundOp(), std::round);
  if (mode == "RM")
    return apply(mlir::math::FloorOp(), std::floor);
  if (mode == "RP")
    return apply(mlir::math::CeilOp(), std::ceil);
  return call.reject("rounding_mode", "a mode that gives an integer");
}

static FailureOr<Value> callAsType(Call &call) {
  Tile x = TRY(call.getTile(call.nameOf(0)));
  DType dtype = TRY(call.getDType("dtype"));
  if (isFloat(x.dtype) && isInteger(dtype) && !call.isNone("rounding_mode"))
    return call.b.convert(TRY(roundToWhole(call, x)), dtype);
  std::optional<tile::Rounding> rounding = TRY(getFloatMode(call)).rounding;
  if (isFloat(x.dtype) && isFloat(dtype))
    return buildFloatConversion(call.b, x, dtype,
                                rounding.value_or(tile::Rounding::NearestEven));
  if (rounding)
    return call.reject("rounding_mode",
                       "None, except from a float to a float or an integer,");
  return call.b.convert(x, dtype);
}

static FailureOr<Value> callBitcast(Call &call) {
  Tile x = TRY(call.getTile("x"));
  DType dtype = TRY(call.getDType("dtype"));
  if (x.dtype == DType::Bool || dtype == DType::Bool ||
      getBitWidth(x.dtype) != getBitWidth(dtype))
    return call.b.fail(ErrorKind::Type,
                       "bitcast() needs integers or floats of one width, not "
                       "{0} and {1}",
                       x.dtype, dtype);
  return Value(buildBitcast(call.b, x, dtype));
}

/// The unsigned integer that holds the bits of one element.
static DType getBitsDType(DType dtype) {
  return std::array{DType::UInt8, DType::UInt16, DType::UInt32,
                    DType::UInt64}[llvm::Log2_32(getByteSize(dtype))];
}

/// Where each of the `count` fields of a word starts, from the lowest up.
static FailureOr<Tile> buildFieldOffsets(Builder &b, DType word,
                                         int64_t count) {
  Tile numbers = Tile::get(
      b.create<tile::IotaOp>(b.getType(DType::Int32, count)), DType::Int32);
  return buildBinary(b, Operator::Mul, TRY(b.convert(numbers, word)),
                     Tile::getLoose(Integer(getBitWidth(word) / count)));
}

/// Each word as `count` fields of at most a byte.
static FailureOr<Tile> splitWords(Builder &b, const Tile &words,
                                  int64_t count) {
  int64_t length = words.getShape()[0];
  Tile shifted =
      TRY(buildBinary(b, Operator::RShift, b.reshape(words, {length, 1}),
                      TRY(buildFieldOffsets(b, words.dtype, count))));
  Integer mask = (1 << getBitWidth(words.dtype) / count) - 1;
  Tile fields = TRY(buildBinary(b, Operator::BitAnd,
                                TRY(b.convert(shifted, DType::UInt8)),
                                Tile::getLoose(mask)));
  return b.reshape(fields, length * count);
}

/// The inverse of splitWords.
static FailureOr<Tile> joinFields(Builder &b, const Tile &fields, int64_t count,
                                  DType word) {
  Tile rows = b.reshape(fields, {fields.getShape()[0] / count, count});
  Tile shifted =
      TRY(buildBinary(b, Operator::LShift, TRY(b.convert(rows, word)),
                      TRY(buildFieldOffsets(b, word, count))));
  Value words = TRY(
      callBuiltin(b, "tilec.sum", {{shifted}, {Tile::getLoose(Integer(1))}}));
  return *words.as<Tile>();
}

/// The bits of a tile of rank 1, as elements of `dtype`. One side is bytes.
static FailureOr<Value> regroup(Builder &b, const Tile &source, DType dtype) {
  int64_t from = getBitWidth(source.dtype), to = getBitWidth(dtype);
  if (source.dtype == DType::Bool || dtype == DType::Bool)
    return b.fail(ErrorKind::Type, "bool_ has no packed form; use uint8");
  if (source.getShape()[0] * from < to)
    return b.fail(ErrorKind::Type, "{0} has too few bits to make one {1}",
                  source, dtype);
  Tile bits = buildBitcast(b, source, getBitsDType(source.dtype));
  if (from > to)
    bits = TRY(splitWords(b, bits, from / to));
  if (from < to)
    bits = TRY(joinFields(b, bits, to / from, getBitsDType(dtype)));
  return Value(buildBitcast(b, bits, dtype));
}

static FailureOr<Value> callPack(Call &call) {
  Tile x = TRY(call.getTile("x"));
  int64_t length = mlir::ShapedType::getNumElements(x.getShape());
  return regroup(call.b, call.b.reshape(x, length), DType::UInt8);
}

static FailureOr<Value> callUnpack(Call &call) {
  Tile x = TRY(call.getTile("x"));
  if (x.dtype != DType::UInt8 || x.getRank() != 1)
    return call.reject("x", "a uint8 tile of rank 1");
  return regroup(call.b, x, TRY(call.getDType("dtype")));
}

llvm::ArrayRef<Builtin> getConversionBuiltins() {
  static constexpr Builtin rows[] = {
      {"tilec.astype", "x, dtype, /, *, rounding_mode=None", callAsType},
      {"tilec.Tile.astype", "self, dtype, *, rounding_mode=None", callAsType},
      {"tilec.bitcast", "x, /, dtype", callBitcast},
      {"tilec.pack_to_bytes", "x, /", callPack},
      {"tilec.unpack_from_bytes", "x, /, dtype", callUnpack}};
  return rows;
}

} // namespace tilec::frontend
