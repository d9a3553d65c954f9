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

    In a kernel with `warp_roles` such a load stays where it is, and fills a
    buffer of its own. So does one outside any loop that TMA can take to its product.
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

def PlaceInTensorMemory : Pass<"tilegpu-place-in-tensor-memory", "tile::KernelOp"> {
  let summary = "Keep the sums of tcgen05 products in tensor memory";
  let description = [{
    Expects layouts. Each such product becomes a `tensor_mma` between a write
    and a read. Sums then stay where they are from one product to the next,
    round loops and through branches, and zeros are not written if a product
    can overwrite them.
  }];
}

def AssignRoles : Pass<"tilegpu-assign-roles", "tile::KernelOp"> {
  let summary = "Say which warps run each load and product of a kernel with `warp_roles`";
  let description = [{
    A role repeats the control flow and the arithmetic that it needs. What it
    cannot repeat, such as an atomic's result, the consumers write to a buffer
    for it. The kernel still means the same if it is run in order.
  }];
}

def FormChannels : Pass<"tilegpu-form-channels", "tile::KernelOp"> {
  let summary = "Hand buffers from role to role, in rings of as many stages as fit";
  let description = [{
    Expects roles. Wherever a buffer passes from one party to the other, the
    first releases it and the second acquires it. Buffers that pass together
    share their mbarriers, and those that are never live together a ring.
  }];
}

def SplitRoles : Pass<"tilegpu-split-roles", "tile::KernelOp"> {
  let summary = "Give each role a region of its own";
  let description = [{
    Expects channels. Each region has its role's operations and what they need,
    with layouts for its threads.
  }];
}

def TakeTurns : Pass<"tilegpu-take-turns", "tile::KernelOp"> {
  let summary = "Have two groups of consumers do a loop's arithmetic in turn";
  let description = [{
    Expects barriers. The longest stretch between two of a loop's wgmma, such as
    a softmax, is run by one group at a time, while the other one multiplies.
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
