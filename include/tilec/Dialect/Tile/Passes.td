#ifndef TILEC_DIALECT_TILE_PASSES_TD
#define TILEC_DIALECT_TILE_PASSES_TD

include "mlir/Pass/PassBase.td"

def SimplifyDivision : Pass<"tile-simplify-division", "KernelOp"> {
  let summary = "Divide without a sign where no operand can be negative";
  let description = [{
    Python's `//` and `%` round down, which costs a correction on every target.
    Afterwards, only a division that may see a negative number pays for it.
  }];
}

def RefineSubarrays : Pass<"tile-refine-subarrays", "KernelOp"> {
  let summary = "Put what is known of each subarray in its type";
  let description = [{
    Afterwards, a slice whose bounds are known multiples is as aligned and as
    divisible as they make it, unless it is passed through control flow.
  }];
}

def CarryScalars : Pass<"tile-carry-scalars", "KernelOp"> {
  let summary = "Have a loop carry a scalar for indices that grow by one";
  let description = [{
    A carried tile of integers to which each iteration adds only scalars becomes
    its first value plus their carried sum.
  }];
}

def UnwrapIndices : Pass<"tile-unwrap-indices", "KernelOp"> {
  let summary = "Take `% n` out of the offsets of a product's operand";
  let description = [{
    Looks for `(origin + iota) % n` in the offsets from a pointer, where the
    origin is a multiple of the length. The launch then fails if the origin is
    negative, since the remainder would point before the operand.

    If all that comes of the positions from `n` on is masked off when it is
    stored, the loads mask them too and need no remainder. Otherwise it becomes
    unsigned, which keeps aligned runs whole. A selection by `origin + iota < n`
    gives way to such a mask too.
  }];
}

def RecoverBoxes : Pass<"tile-recover-boxes", "KernelOp"> {
  let summary = "Turn gathers and scatters at unchecked offsets into loads and stores";
  let description = [{
    Offsets of the form `origin + i * s + j * t`, under a mask that only bounds
    `i` and `j` from above, name a subarray with the strides `s` and `t` that
    ends where the mask does. Afterwards the access is to its first tile.

    Offsets that may wrap in 32 bits are taken only in memory of fewer than 2^31
    elements, where no two of one access can lie on both sides of a wrap.
  }];
}

def RecoverTiles : Pass<"tile-recover-tiles", "KernelOp"> {
  let summary = "Turn an array's gathers and scatters into loads and stores";
  let description = [{
    One whose indices each count up along an axis of their own becomes a load or
    store that starts at any element. A mask that bounds such an index becomes
    the extent of a subarray.
  }];
}

def FuseMultiplyAdd : Pass<"tile-fuse-multiply-add", "KernelOp"> {
  let summary = "Turn `a * b + c` into `math.fma` where nothing can tell";
  let description = [{
    Expects common subexpressions to have been merged. This is the only place
    where a product loses its rounding: no later pass or tool fuses.

    A product of `f32` or `f64` is fused into a sum or a difference in its own
    block if that is its only use, and if the other operand cannot be the same
    product, rounded. That operand must therefore not be a product itself, or
    derive from the maximum or minimum of one. So `x * s - max(y * s)` is never
    positive where `y` repeats `x`.

    In a kernel with `tile.joins_sums`, a `tile.mma` from zeros that is only
    added to a sum which a loop carries accumulates in that sum. A kernel with
    `no_fusion` is left alone.
  }];
}

#endif // TILEC_DIALECT_TILE_PASSES_TD
