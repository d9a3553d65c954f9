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

#endif // TILEC_DIALECT_TILE_PASSES_TD
