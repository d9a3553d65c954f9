#ifndef TILEC_LIB_CONVERSION_COMMON_ROUNDING_H
#define TILEC_LIB_CONVERSION_COMMON_ROUNDING_H

#include "tilec/Dialect/Tile/FloatOps.h"

#include "llvm/IR/IRBuilder.h"

namespace tilec {

/// Where an exact result lies beside the nearest float. Both are false if the
/// two are equal, or NaN.
struct RoundingError {
  llvm::Value *isBelow;
  llvm::Value *isAbove;
};

/// Turns a float that was rounded to nearest into one that is rounded in a
/// direction. `ulp` is the value of its last place, in its bits.
llvm::Value *redirect(llvm::IRBuilderBase &b, llvm::Value *nearest,
                      RoundingError error, tile::Rounding rounding,
                      unsigned ulp = 1);

/// The bits of a float of any type, as an integer of its width.
llvm::Value *getBits(llvm::IRBuilderBase &b, llvm::Value *x);

} // namespace tilec

#endif // TILEC_LIB_CONVERSION_COMMON_ROUNDING_H
