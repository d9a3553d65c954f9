#ifndef TILEC_DIALECT_TILECPU_PASSES_TD
#define TILEC_DIALECT_TILECPU_PASSES_TD

include "mlir/Pass/PassBase.td"

class TileCPU_Pass<string name> : Pass<"tilecpu-" # name, "tile::KernelOp"> {
  let dependentDialects = ["TileCPUDialect"];
}

def Canonicalize : TileCPU_Pass<"canonicalize"> {
  let summary = "Name the selections and masks that have cheaper code";
  let description = [{
    A selection between two broadcasts, as a concatenation makes, becomes
    `tilecpu.interleave`. `origin + iota < n` becomes `tilecpu.bounds` where it
    cannot wrap. Afterwards no product has sums in float16.
  }];
}

def Tabulate : TileCPU_Pass<"tabulate"> {
  let summary = "Look up what is computed from integers of 4 bits";
  let description = [{
    Such arithmetic is done for the 16 possible values instead, if its other
    operands stay the same for 32 elements or more, as a group's scale does.
  }];
}

def Fuse : TileCPU_Pass<"fuse"> {
  let summary = "Decide which tiles are stored, and which loop nests are joined";
  let description = [{
    A tile gets a `tilecpu.buffer` if it is costly and would be computed more
    than once, if it must be transposed, or if it reads memory that may be
    written before its last use. From here on, no access may be moved.
  }];
}

def PackOperands : TileCPU_Pass<"pack-operands"> {
  let summary = "Turn each `tile.mma` into packs and a `tilecpu.product`";
  let description = [{
    Expects buffers. An operand that a loop does not change is packed before it,
    and one that is already stored in the right order is not packed. Bytes and
    bfloat16 are grouped if the processor has dot products for them.
  }];
}

def TrimPadding : TileCPU_Pass<"trim-padding"> {
  let summary = "Stop each loop nest where the data ends";
  let description = [{
    Expects products. Going forwards, it finds where each tile becomes constant
    along an axis, as it does in a load's padding. Going backwards, it finds how
    much of each tile reaches a store or a sum. A nest that needs less than all
    of its tile reads it through `tilecpu.trim`, and products get their limits.
  }];
}

def StreamWeights : TileCPU_Pass<"stream-weights"> {
  let summary = "Have products of few rows read their right operand in place";
  let description = [{
    Expects limits. A product of up to 16 rows loses its pack. A taller one whose
    rows end where the data does gets both forms, and chooses when it runs.
  }];
}

def SkipMasked : TileCPU_Pass<"skip-masked"> {
  let summary = "Have products leave out the masked part of a triangle or a band";
  let description = [{
    Expects limits. A *ragged* mask compares integers, and differs along both
    rows and columns, as a causal one does. A product whose sums are selected by
    one gets a copy of it, if that can be computed first. A product whose left
    operand is computed from one gets `skips_zeros`.
  }];
}

def SchedulePacks : TileCPU_Pass<"schedule-packs"> {
  let summary = "Pack left operands band by band, and share right ones between blocks";
  let description = [{
    Expects products in their final form. The pack of a left operand whose rows
    are contiguous is joined to its product. That of a right operand is kept, if
    it is made from arrays that the kernel does not write, and the next block or
    the next iteration of an outer loop may want the same tile.
  }];
}

def CombineAtomics : TileCPU_Pass<"combine-atomics"> {
  let summary = "Sum integers in each thread, where no block can see the array";
  let description = [{
    Marks each atomic addition of integers whose result is unused, if the kernel
    does nothing else with that memory, and reads nothing atomically.
  }];
}

def PlanCaching : TileCPU_Pass<"plan-caching"> {
  let summary = "Decide what is prefetched, and which stores bypass the cache";
  let description = [{
    A product prefetches what its loads will read next: in the next iteration,
    or after the last in the next block. So does the last of several nests that
    read one load. Stores are marked if the kernel does not read their array.
  }];
}

def AllocateArena : TileCPU_Pass<"allocate-arena"> {
  let summary = "Give each stored tile its offset";
  let description = [{
    Space is reused as soon as it is dead, and a result overwrites an input that
    nothing else reads. A tile that control flow passes on gets a buffer if it
    is computed from one that it, or another, is about to replace.
  }];
}

#endif // TILEC_DIALECT_TILECPU_PASSES_TD
