#ifndef TILEC_LIB_CONVERSION_TILETOCPU_SPANS_H
#define TILEC_LIB_CONVERSION_TILETOCPU_SPANS_H

#include "Emission.h"

/// Finds, as a block runs, which part of a matrix is *blank*: false or zero.
namespace tilec::tilecpu {

/// Rows or columns, as i64.
struct Span {
  llvm::Value *first;
  llvm::Value *end;
};

/// Whether the top right or the bottom left of the first `rows` and `columns`
/// is blank, as one is in a triangle.
llvm::Value *hasBlankCorner(Emission &e, mlir::Value tile, llvm::Value *rows,
                            llvm::Value *columns);

/// The first `columns`, without the vectors at each end that are blank in all
/// of `rows`. Nothing is left out unless `isSearched`.
Span findSpan(Emission &e, mlir::Value tile, Span rows, llvm::Value *columns,
              llvm::Value *isSearched);

/// Whether zero times each of the first `rows` and `columns` is zero.
llvm::Value *isFinite(Emission &e, mlir::Value tile, llvm::Value *rows,
                      llvm::Value *columns);

} // namespace tilec::tilecpu

#endif // TILEC_LIB_CONVERSION_TILETOCPU_SPANS_H
