#ifndef TILEC_LIB_CONVERSION_TILETOCPU_UNDERFLOW_H
#define TILEC_LIB_CONVERSION_TILETOCPU_UNDERFLOW_H

#include "Emission.h"

/// The dot product of bfloat16 takes subnormal factors and sums as zero. It is
/// used only where the smallest factors show that there can be none.
///
/// A *floor* is a vector of pairs, each half of which is below the magnitudes
/// that it has met, zeros apart.
namespace tilec::tilecpu {

llvm::Value *startFloor(llvm::IRBuilderBase &b, unsigned lanes);
llvm::Value *lowerFloor(llvm::IRBuilderBase &b, llvm::Value *floor,
                        llvm::Value *pairs);

/// That of the first `rows` and `columns` of a stored matrix of pairs.
llvm::Value *findFloor(Emission &e, mlir::Value tile, llvm::Value *rows,
                       llvm::Value *columns);

/// That of a whole stored tile of bfloat16, of 16 elements or more.
llvm::Value *findFloor(Emission &e, mlir::Value table);

/// Whether no sum of such factors' products, from zero on, is subnormal.
llvm::Value *staysNormal(llvm::IRBuilderBase &b, llvm::Value *left,
                         llvm::Value *right);

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_UNDERFLOW_H
