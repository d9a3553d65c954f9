#ifndef TILEC_LIB_FRONTEND_TRITON_MATH_H
#define TILEC_LIB_FRONTEND_TRITON_MATH_H

#include "Triton/Triton.h"

namespace tilec::frontend::triton {

/// Every argument of `call`, in the float dtype in which they all meet.
/// Integers are taken as float32.
FailureOr<Tiles> getFloats(Call &call);

/// `tilec.<name>(x)`, with the hardware's approximation where it has one.
FailureOr<Tile> approximate(Builder &b, llvm::StringRef name, const Tile &x);

/// `x * y + z`, rounded once. The three have one dtype.
FailureOr<Tile> buildFma(Builder &b, llvm::ArrayRef<Tile> operands);

/// Add, Sub, Mul or TrueDiv of floats of one dtype, which is never fused with
/// another operation. `mode` is PTX's: "rn", "rz", "rm" or "rp".
FailureOr<Tile> buildUnfused(Builder &b, Operator op, const Tile &x,
                             const Tile &y, llvm::StringRef mode);

/// The high word of the unsigned product of two words. In Random.cpp.
FailureOr<Tile> multiplyHigh(Builder &b, const Tile &x, const Tile &y);

/// The member of `ct.RoundingMode` for one of PTX's or libdevice's modes.
Value getRoundingMode(llvm::StringRef mode);

} // namespace tilec::frontend::triton

#endif // TILEC_LIB_FRONTEND_TRITON_MATH_H
