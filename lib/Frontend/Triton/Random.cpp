// Triton's random numbers, which Library/philox.py computes.

#include "Builtins/Library.h"
#include "Triton/Arithmetic.h"
#include "Triton/Math.h"

using llvm::StringRef;

namespace tilec::frontend {
extern const char *const philoxSource;
} // namespace tilec::frontend

namespace tilec::frontend::triton {

/// Checks the arguments, and inlines the function that `call` names.
static FailureOr<Value> callRandom(Call &call) {
  Values arguments;
  for (size_t index : llvm::seq(call.size())) {
    StringRef name = call.nameOf(index);
    if (name == "n_rounds") {
      int64_t rounds = TRY(call.getInteger(name));
      if (rounds < 0 || rounds > 100)
        return call.reject(name, "0 to 100");
      arguments.push_back(makeInteger(rounds));
      continue;
    }
    Tile tile = TRY(getTensor(call, name));
    bool wantsFloats = name == "u1" || name == "u2";
    if (isFloat(tile.dtype) != wantsFloats)
      return call.reject(name, wantsFloats ? "floats" : "integers");
    arguments.push_back(tile);
  }
  return inlineFrom(call.b, philoxSource, ("tl_" + call.callee).str(),
                    arguments);
}

FailureOr<Tile> multiplyHigh(Builder &b, const Tile &x, const Tile &y) {
  return *TRY(inlineFrom(b, philoxSource, "tl_umulhi", {x, y})).as<Tile>();
}

llvm::ArrayRef<Builtin> getRandomBuiltins() {
  static constexpr StringRef seeded = "seed, offset, n_rounds=10";
  static constexpr Builtin rows[] = {
      {TL("philox"), "seed, c0, c1, c2, c3, n_rounds=10", callRandom},
      {TL("philox_impl"), "c0, c1, c2, c3, k0, k1, n_rounds=10", callRandom},
      {TL("randint"), seeded, callRandom},
      {TL("randint4x"), seeded, callRandom},
      {TL("rand"), seeded, callRandom},
      {TL("rand4x"), "seed, offsets, n_rounds=10", callRandom},
      {TL("randn"), seeded, callRandom},
      {TL("randn4x"), seeded, callRandom},
      {TL("uint_to_uniform_float"), "x", callRandom},
      {TL("pair_uniform_to_normal"), "u1, u2", callRandom}};
  return rows;
}

} // namespace tilec::frontend::triton
