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
    Expects layouts, and no allocation yet. A load moves if its coordinates
    follow from the loop's counter and the loop cannot write its array. It
    becomes a bulk or an asynchronous copy into a ring of as many stages as fit;
    where the target or the access allows neither, it runs ahead in
    registers.
  }];
}

def OverlapProducts : Pass<"tilegpu-overlap-products", "tile::KernelOp"> {
  let summary = "Leave a loop's asynchronous products in flight beside other work";
  let description = [{
    Expects pipelined loads, and each product finished at once. A product that
    only goes round the loop then finishes in the next iteration. If another
    leads to it, as in attention, that one starts an iteration early.
  }];
}

def StoreInBulk : Pass<"tilegpu-store-in-bulk", "tile::KernelOp"> {
  let summary = "Leave a kernel's last stores to the copy engine";
  let description = [{
    Expects pipelined loads. Takes a store outside any control flow whose tile
    would cross shared memory anyway, fits where a ring of bulk copies was, and
    goes to an array that nothing else in the kernel touches.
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
    if either is a write, and a fence follows each write that an asynchronous
    product reads. Rings of bulk copies order their own accesses.
  }];
}

#endif // TILEC_DIALECT_TILEGPU_PASSES_TD
