#ifndef TILEC_DIALECT_TILEGPU_PASSES_TD
#define TILEC_DIALECT_TILEGPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def SplitReductions : Pass<"tilegpu-split-reductions", "tile::KernelOp"> {
  let summary = "Make every reduction stay within a warp";
  let description = [{
    Expects layouts. A reduction across warps becomes one within each warp, a
    conversion that hands every thread the warps' results, and one of those.
  }];
}

def PipelineLoads : Pass<"tilegpu-pipeline-loads", "tile::KernelOp"> {
  let summary = "Start the loads that feed a loop's products iterations early";
  let description = [{
    Expects layouts, and no allocation yet. A load moves if the loop cannot
    write its array, and its coordinates and conditions follow from the loop's
    counter, from other such loads and from values that are carried round the
    loop with no product involved. It becomes a TMA load or a `cp.async` into as
    many stages as fit, from which products and other users take it; where the
    target or the access allows neither, it runs ahead in registers. Nothing is
    read that the loop would not have read.
  }];
}

def OverlapProducts : Pass<"tilegpu-overlap-products", "tile::KernelOp"> {
  let summary = "Leave a loop's wgmma in flight beside other work";
  let description = [{
    Expects pipelined loads, and each product waited for before the next. A
    product that accumulates in place is then waited for in the next iteration.
    If another leads to it, as in attention, that one starts an iteration early.
  }];
}

def PrefetchNextTile : Pass<"tilegpu-prefetch-next-tile", "tile::KernelOp"> {
  let summary = "Start a persistent loop's next loads before this iteration's epilogue";
  let description = [{
    Expects pipelined loads. The prologue of an inner loop's pipeline moves to
    the end of that loop in the outer one's previous iteration, if the stages
    fit beside the epilogue's buffers.
  }];
}

def StoreByTMA : Pass<"tilegpu-store-by-tma", "tile::KernelOp"> {
  let summary = "Leave a kernel's last stores to TMA";
  let description = [{
    Expects pipelined loads. Takes a store outside any control flow whose tile
    would cross shared memory anyway, fits where the stages of a TMA load were,
    and goes to an array that nothing else in the kernel touches.
  }];
}

def AllocateShared : Pass<"tilegpu-allocate-shared", "tile::KernelOp"> {
  let summary = "Place every tile in shared memory";
  let description = [{
    Afterwards each allocation has an offset, those that are live together are
    disjoint, and each conversion between threads has scratch that fits beside
    them.
  }];
}

def InsertBarriers : Pass<"tilegpu-insert-barriers", "tile::KernelOp"> {
  let summary = "Order conflicting memory accesses within a block";
  let description = [{
    Expects allocated shared memory. Afterwards, a barrier separates any two
    accesses that different threads may make to one location, shared or global,
    if either is a write, and a fence follows each write that wgmma or TMA
    reads. All of this follows from the operations' effects.
  }];
}

#endif // TILEC_DIALECT_TILEGPU_PASSES_TD
