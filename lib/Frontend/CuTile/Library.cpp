// The builtins that are written in the tile language, in lib/Frontend/Library.
// A row here checks its arguments, and then inlines the function of its name.

#include "CuTile/CuTile.h"

#include "Builtins/Library.h"
#include "Values/Arithmetic.h"
#include "Values/Fold.h"
#include "tilec/Dialect/Tile/Types.h"

#include <cmath>

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::frontend {

// The text of each file, which CMake embeds.
extern const char *const activationsSource;
extern const char *const permutationsSource;
extern const char *const philoxSource;

/// Inlines the function that `call` names.
static FailureOr<Value> inlineFrom(const char *source, Call &call,
                                   ArrayRef<Value> arguments) {
  return inlineFrom(call.b, source, call.callee, arguments);
}

static FailureOr<Tile> getNumbers(Call &call, StringRef name) {
  Tile tile = TRY(call.getTile(name));
  auto place = call.at(name);
  TRY(checkArithmetic(call.b, tile.dtype));
  return tile;
}

static FailureOr<Tile> getIntegerTile(Call &call, StringRef name) {
  const auto *tile = call.get(name).as<Tile>();
  if (!tile || !isInteger(tile->dtype))
    return call.reject(name, "integers");
  return *tile;
}

template <double (*Fold)(double)>
static FailureOr<Value> callActivation(Call &call) {
  Tile x = TRY(getNumbers(call, "x"));
  DType dtype = isFloat(x.dtype) ? x.dtype : DType::Float32;
  if (x.isLoose)
    return Value(Tile::getLoose(Fold(toDouble(x.number))));
  if (x.isConstant())
    return Value(Tile::getConstant(Fold(toDouble(x.number)), dtype));
  Value wide =
      TRY(call.b.convert(x, dtype == DType::Float64 ? dtype : DType::Float32));
  Value result = TRY(inlineFrom(activationsSource, call, wide));
  return call.b.convert(*result.as<Tile>(), dtype);
}

static double foldSigmoid(double x) {
  return std::exp(std::min(x, 0.0)) / (1 + std::exp(-std::abs(x)));
}

static FailureOr<Value> callSort(Call &call) {
  Tile x = TRY(getNumbers(call, "x"));
  int64_t axis = TRY(call.getAxis("axis", x.getRank()));
  TRY(call.getBool("descending"));
  return inlineFrom(permutationsSource, call,
                    {x, makeInteger(axis), call.get("descending")});
}

static FailureOr<Value> callTopK(Call &call) {
  Tile x = TRY(getNumbers(call, "x"));
  int64_t axis = TRY(call.getAxis("axis", x.getRank()));
  int64_t k = TRY(call.getInteger("k")), extent = x.getShape()[axis];
  if (k < 1 || k > extent || !llvm::isPowerOf2_64(k))
    return call.reject("k",
                       llvm::formatv("a power of two up to {0}", extent).str());
  TRY(call.getBool("largest"));
  return inlineFrom(
      permutationsSource, call,
      {x, makeInteger(k), makeInteger(axis), call.get("largest")});
}

static FailureOr<Value> callSortArray(Call &call) {
  auto getRank = [](const Array &array) {
    return cast<tile::ArrayType>(array.ir.getType()).getRank();
  };
  Array x = TRY(call.getArray("x"));
  if (isRestricted(x.dtype) || getRank(x) < 1 || getRank(x) > 2)
    return call.reject("x",
                       "an array of rank 1 or 2, of a dtype with arithmetic,");
  if (!call.isNone("positions")) {
    Array positions = TRY(call.getArray("positions"));
    if (!isInteger(positions.dtype) || getBitWidth(positions.dtype) < 32 ||
        getRank(positions) != getRank(x) || positions.ir == x.ir)
      return call.reject(
          "positions",
          "another array of the same rank, of 32-bit or 64-bit integers,");
  }
  TRY(call.getBool("descending"));
  return inlineFrom(permutationsSource, call,
                    {x, call.get("positions"), call.get("descending")});
}

static FailureOr<Value> callRoll(Call &call) {
  Tile x = TRY(call.getTile("x"));
  int64_t axis = TRY(call.getAxis("axis", x.getRank()));
  TRY(call.getScalar("shift"));
  Tile shift = TRY(getIntegerTile(call, "shift"));
  // Extents divide 2^32, so wrapping loses nothing.
  shift = TRY(call.b.convert(shift, DType::Int32));
  return inlineFrom(
      permutationsSource, call,
      {x, shift, makeInteger(axis), Tile::getLoose(shift.isConstant())});
}

/// A tuple of `count` tiles, as uint32.
static FailureOr<Value> getWords(Call &call, StringRef name, size_t count) {
  ArrayRef<Value> items = call.getItems(name);
  if (items.size() != count)
    return call.reject(name, llvm::formatv("a tuple of {0}", count).str());
  Values words;
  for (auto [index, item] : llvm::enumerate(items)) {
    const auto *tile = item.as<Tile>();
    if (!tile)
      return call.reject(name, "uint32", index);
    auto place = call.at(name, index);
    words.push_back(
        TRY(call.b.convertImplicitly(*tile, DType::UInt32, "this word")));
  }
  return call.b.makeTuple(words);
}

static FailureOr<Value> callPhilox(Call &call) {
  return inlineFrom(
      philoxSource, call,
      {TRY(getWords(call, "counter", 4)), TRY(getWords(call, "key", 2))});
}

static FailureOr<Value> callRandom(Call &call) {
  return inlineFrom(
      philoxSource, call,
      {TRY(getIntegerTile(call, "seed")), TRY(getIntegerTile(call, "offset"))});
}

ArrayRef<Builtin> getLibraryBuiltins() {
  static constexpr llvm::StringLiteral sorted =
                                           "x, /, axis=-1, *, descending=False",
                                       random = "seed, offset";
  static constexpr Builtin rows[] = {
      {"tilec.erf", "x, /", callActivation<std::erf>},
      {"tilec.sigmoid", "x, /", callActivation<foldSigmoid>},
      {"tilec.sort", sorted, callSort},
      {"tilec.argsort", sorted, callSort},
      {"tilec.topk", "x, /, k, axis=-1, *, largest=True", callTopK},
      {"tilec.sort_array", "x, /, positions=None, *, descending=False",
       callSortArray},
      {"tilec.roll", "x, /, shift, axis=-1", callRoll},
      {"tilec.philox", "counter, key", callPhilox},
      {"tilec.random_bits", random, callRandom},
      {"tilec.random_uniform", random, callRandom},
      {"tilec.random_normal", random, callRandom}};
  return rows;
}

} // namespace tilec::frontend
