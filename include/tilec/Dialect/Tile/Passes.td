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

def FuseMultiplyAdd : Pass<"tile-fuse-multiply-add", "KernelOp"> {
  let summary = "Turn `a * b + c` into `math.fma` where nothing can tell";
  let description = [{
    Expects common subexpressions to have been merged. This is the only place
    where a product loses its rounding: no later pass or tool fuses.

    A product of `f32` or `f64` is fused into a sum or a difference in its own
    block if that is its only use, and if the other operand cannot be the same
    product, rounded. That operand must therefore not be a product itself, or
    derive from the maximum or minimum of one. So `x * s - max(y * s)` is never
    positive where `y` repeats `x`. A kernel with `no_fusion` is left alone.
  }];
}

#endif // TILEC_DIALECT_TILE_PASSES_TD
