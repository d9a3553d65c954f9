#ifndef TILEC_CONVERSION_TILETOTILEGPU_PASSES_TD
#define TILEC_CONVERSION_TILETOTILEGPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def RecoverScales : Pass<"tilegpu-recover-scales", "tile::KernelOp"> {
  let summary = "Leave the block scales of a product's operands to its instruction";
  let description = [{
    Takes a product of two narrow tiles that are each widened and multiplied,
    with `reassoc`, by one scale for each block along k, if the target has an
    instruction for these types and this shape. 4-bit floats must have been
    unpacked from bytes that hold neighbours along k.
  }];
}

def LegalizeForGPU : Pass<"tilegpu-legalize", "tile::KernelOp"> {
  let summary = "Give each product types that an instruction takes";
  let description = [{
    Expects a `tilegpu.target` on the kernel, and refuses operations that no GPU
    runs. Operands and accumulators are widened where that is exact. A product
    whose instruction keeps short sums starts from zero and is then added to its
    accumulator, unless it has `fast_acc`. A subarray's floats that are only
    truncated to tf32 are loaded as tf32, if the instruction truncates too.
  }];
}

def StreamParts : Pass<"tilegpu-stream-parts", "tile::KernelOp"> {
  let summary = "Compute a part of a large tile where it is extracted";
  let description = [{
    An extraction at a run-time index from 8,192 elements or more is computed
    from the same part of each load that its tile follows from, elementwise and
    through views. A loop over the parts then never holds the whole. Nothing
    changes if an array may be written between its load and the extraction.
  }];
}

def SimplifyLoops : Pass<"tilegpu-simplify-loops", "tile::KernelOp"> {
  let summary = "Make loops count";
  let description = [{
    A `while` with products that counts up to a bound by a power of two becomes
    a `for`, which can be pipelined.
  }];
}

def DescribeLoads : Pass<"tilegpu-describe-loads", "tile::KernelOp"> {
  let summary = "Have products load from arrays that TMA can describe";
  let description = [{
    A product's load from a slice that cannot end within the tile becomes one
    from the whole array. One from any other subarray of an argument becomes one
    from a subarray that the host can describe.
  }];
}

def SeparatePadding : Pass<"tilegpu-separate-padding", "tile::KernelOp"> {
  let summary = "Have the large loads of a loop's products pad with zeros";
  let description = [{
    That is all that an asynchronous copy can do. Other padding is selected after
    the load.
  }];
}

def SplitAcrossCluster : Pass<"tilegpu-split-across-cluster", "tile::KernelOp"> {
  let summary = "Share a block's work among the `num_ctas` blocks of a cluster";
  let description = [{
    Halves the tiles along an axis of the largest product, once for each bit of
    the rank, as long as the halves are independent and still fill the fastest
    instruction. Sets `num_ctas` to what it has done, and asks for `warp_roles`.
  }];
  let dependentDialects = ["tilegpu::TileGPUDialect"];
}

def PairProducts : Pass<"tilegpu-pair-products", "tile::KernelOp"> {
  let summary = "Have pairs of blocks multiply as one";
  let description = [{
    Expects a schedule. If every product in tensor memory has the same right
    operand in both blocks of a pair, each block makes only half of it.
  }];
  let dependentDialects = ["tilegpu::TileGPUDialect"];
}

def ScheduleBlock : Pass<"tilegpu-schedule", "tile::KernelOp"> {
  let summary = "Choose a block's warps and occupancy, and split tiles that are too large";
  let description = [{
    Tries schedules on copies of the kernel, through layouts and pipelining,
    and takes the first whose estimated registers and shared memory fit: the
    hints, then other numbers of warps, then fewer blocks, and then the block's
    work in halves along an axis whose rows are independent. Sets `num_warps`,
    and `warp_roles` if a product is in tensor memory. Each hint that is dropped gets a remark.
  }];
  let dependentDialects = ["tilegpu::TileGPUDialect"];
}

def ExpandForGPU : Pass<"tilegpu-expand", "tile::KernelOp"> {
  let summary = "Rewrite what has no simple form for one thread";
  let description = [{
    Expects `num_warps`. Afterwards there is no scan, no extraction is from more
    than 32 positions, and an atomic whose result is used has an element for
    every thread.
  }];
}

def ConvertTileToTileGPU : Pass<"convert-tile-to-tilegpu", "tile::KernelOp"> {
  let summary = "Choose a layout for every tile";
  let description = [{
    Expects `num_warps` and expanded operations. Products choose their layouts
    first, then accesses to arrays, and each choice spreads to all that is
    computed elementwise with it. Index arithmetic and views are rebuilt in the
    layout of each user. Where choices meet there is a `tilegpu.convert`, right
    after the value's definition and so outside any later loop.
  }];
  let dependentDialects = ["tilegpu::TileGPUDialect"];
}

#endif // TILEC_CONVERSION_TILETOTILEGPU_PASSES_TD
