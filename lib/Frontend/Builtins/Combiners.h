#ifndef TILEC_LIB_FRONTEND_BUILTINS_COMBINERS_H
#define TILEC_LIB_FRONTEND_BUILTINS_COMBINERS_H

// Reductions and scans of tiles of one shape, by any function of scalars.

#include "Values/Builder.h"
#include "tilec/Dialect/Tile/Ops.h"

namespace tilec::frontend {

/// Gives one scalar of each source's dtype, from two of each. It may read
/// scalars from around it; control flow and accesses to memory are errors.
using Combiner = llvm::function_ref<FailureOr<Tiles>(llvm::ArrayRef<Tile>,
                                                     llvm::ArrayRef<Tile>)>;

/// Leaves `axes` with an extent of 1.
FailureOr<Tiles> buildReduction(Builder &b, llvm::ArrayRef<Tile> sources,
                                Shape axes, Combiner combine);

/// `identities` are constants of the sources' dtypes.
FailureOr<Tiles> buildScan(Builder &b, llvm::ArrayRef<Tile> sources,
                           int64_t axis, llvm::ArrayRef<Tile> identities,
                           bool isReversed, Combiner combine);

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_BUILTINS_COMBINERS_H
