#ifndef TILEC_DIALECT_TILEGPU_OPS_TD
#define TILEC_DIALECT_TILEGPU_OPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tilec/Dialect/Tile/Types.td"
include "tilec/Dialect/TileGPU/Types.td"

class TileGPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileGPU_Dialect, mnemonic, traits>;

def TileGPU_Tile : ConfinedType<Tile_Tile,
    [CPred<"::tilec::tilegpu::hasValidLayout($_self)">],
    "tile with a layout that covers it", "::mlir::RankedTensorType">;
def TileGPU_Operand : AnyTypeOf<[TileGPU_Tile, TileGPU_SharedType]>;

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

def TileGPU_ConvertOp : TileGPU_Op<"convert", [Pure]> {
  let summary = "The same tile in another layout";
  let description = [{
    Costs nothing if every thread keeps its elements. Otherwise allocation
    gives it `scratch`, which it writes and reads with a barrier in between,
    once for each round that the scratch's layout calls for.
  }];
  let arguments = (ins TileGPU_Tile:$source, Optional<TileGPU_SharedType>:$scratch);
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = [{
    $source (`through` $scratch^ `:` type($scratch))? attr-dict `:`
    type($source) `->` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    bool crossesThreads();
  }];
}

def TileGPU_SliceOp : TileGPU_Op<"slice", [Pure, SameOperandsAndResultElementType]> {
  let summary = "One of the equal parts of a tile along an axis";
  let description = [{
    Each thread must hold the same elements of every part.
  }];
  let arguments = (ins TileGPU_Tile:$source, I32Attr:$axis, I32Attr:$part);
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = [{
    $source `axis` $axis `part` $part attr-dict `:` type($source) `->` type($result)
  }];
}

def TileGPU_MmaOp : TileGPU_Op<"mma", [AllTypesMatch<["acc", "result"]>]> {
  let summary = "`tile.mma`, with an instruction and a place for each operand";
  let description = [{
    An operand is in shared memory, or in the layout that `ProductLayout`
    derives from the accumulator's. With no instruction, each thread multiplies
    and adds on its own.

    The result of an asynchronous instruction is in flight until a `finish`.
    Until then it can only be carried round a loop or be the next accumulator.
  }];
  let arguments = (ins
    Arg<TileGPU_Operand, "", [MemRead]>:$lhs,
    Arg<TileGPU_Operand, "", [MemRead]>:$rhs,
    TileGPU_Tile:$acc,
    OptionalAttr<TileGPU_InstructionAttr>:$instruction,
    UnitAttr:$lhs_unsigned, UnitAttr:$rhs_unsigned
  );
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $acc attr-dict `:` type($lhs) `,` type($rhs) `->` type($acc)
  }];
  let extraClassDeclaration = [{
    bool isAsync() { return getInstruction() && getInstruction()->isAsync(); }
  }];
}

def TileGPU_FinishOp : TileGPU_Op<"finish", [AttrSizedOperandSegments]> {
  let summary = "Waits for this warp's products, but for the last `pending`";
  let description = [{
    Gives the value of `product`, which must be among those. They count as
    reading their `buffers` until here.
  }];
  let arguments = (ins Optional<TileGPU_Tile>:$product,
                       Variadic<TileGPU_SharedType>:$buffers, I32Attr:$pending);
  let results = (outs Variadic<TileGPU_Tile>:$results);
  let builders = [OpBuilder<(ins "::mlir::Value":$product, "::mlir::ValueRange":$buffers), [{
    build($_builder, $_state,
          product ? ::mlir::TypeRange(::mlir::ValueRange(product)) : ::mlir::TypeRange(),
          product, buffers, 0);
  }]>];
  let assemblyFormat = [{
    ($product^)? `reading` `(` $buffers `)` `pending` $pending attr-dict `:`
    functional-type(operands, results)
  }];
}

//===----------------------------------------------------------------------===//
// Shared memory
//===----------------------------------------------------------------------===//

def TileGPU_AllocOp : TileGPU_Op<"alloc"> {
  let summary = "Room in shared memory for `stages` tiles";
  let description = [{
    The room is reserved until the last use of it or of a stage of it.
    Allocation sets `offset`, in bytes.
  }];
  let arguments = (ins DefaultValuedAttr<I32Attr, "1">:$stages,
                       OptionalAttr<I32Attr>:$offset);
  let results = (outs Res<TileGPU_SharedType, "", [MemAlloc]>:$result);
  let builders = [OpBuilder<(ins "SharedType":$type, CArg<"unsigned", "1">:$stages), [{
    build($_builder, $_state, type, stages, ::mlir::IntegerAttr());
  }]>];
  let assemblyFormat = "attr-dict `:` type($result)";
  let extraClassDeclaration = [{
    uint64_t getBytes() { return getType().getBytes() * getStages(); }
  }];
}

def TileGPU_StageOp : TileGPU_Op<"stage", [Pure]> {
  let summary = "One tile of an allocation";
  let description = [{
    The result may see the same bytes under another shape and layout, which is
    how a reshape or a transposition on the way to a product costs nothing.
  }];
  let arguments = (ins TileGPU_SharedType:$ring, I32:$index);
  let results = (outs TileGPU_SharedType:$result);
  let assemblyFormat = "$ring `[` $index `]` attr-dict `:` type($ring) `->` type($result)";
  let hasVerifier = 1;
}

def TileGPU_WriteOp : TileGPU_Op<"write"> {
  let summary = "Puts a tile in shared memory";
  let description = [{
    A stage of a ring counts as written at the ring's next `wait`.
  }];
  let arguments = (ins TileGPU_Tile:$value,
                       Arg<TileGPU_SharedType, "", [MemWrite]>:$target);
  let assemblyFormat = "$value `,` $target attr-dict `:` type($value) `,` type($target)";
  let hasVerifier = 1;
}

def TileGPU_CopyAsyncOp : TileGPU_Op<"copy_async", [SingleBlock]> {
  let summary = "Starts a load whose result goes to shared memory";
  let description = [{
    The body is one `tile.load` or `tile.gather` that pads with zero bits, and
    a yield of it. Unless `enabled`, nothing is read and `target` is filled with zeros. The
    data is there after a `commit`, a `wait` and a barrier.
  }];
  let arguments = (ins TileGPU_SharedType:$target, I1:$enabled);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$target `if` $enabled attr-dict `:` type($target) $region";
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::Operation *getAccess() { return &getBody()->front(); }
  }];
}

def TileGPU_YieldOp : TileGPU_Op<"yield", [Pure, Terminator, HasParent<"CopyAsyncOp">]> {
  let summary = "The tile that a copy moves";
  let arguments = (ins TileGPU_Tile:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

def TileGPU_CommitOp : TileGPU_Op<"commit"> {
  let summary = "Makes a group of the copies started since the last commit";
  let assemblyFormat = "attr-dict";
}

def TileGPU_WaitOp : TileGPU_Op<"wait"> {
  let summary = "Waits for this thread's copies, but for the last `pending` groups";
  let description = [{
    The copies count as written to `rings` here, not where they started.
  }];
  let arguments = (ins Variadic<TileGPU_SharedType>:$rings, I32Attr:$pending);
  let assemblyFormat = "$rings `pending` $pending attr-dict `:` type($rings)";
}

def TileGPU_FenceOp : TileGPU_Op<"fence"> {
  let summary = "Lets asynchronous products see this thread's writes after a barrier";
  let assemblyFormat = "attr-dict";
}

def TileGPU_BarrierOp : TileGPU_Op<"barrier"> {
  let summary = "Orders a block's earlier accesses before its later ones";
  let assemblyFormat = "attr-dict";
}

//===----------------------------------------------------------------------===//
// Rings of bulk copies
//===----------------------------------------------------------------------===//

// `signals` is an allocation with a stage for each stage of the ring. Its
// fillings are numbered by `turn`, and go round the stages in order.

def TileGPU_OpenOp : TileGPU_Op<"open"> {
  let summary = "Readies a ring's signals for turn 0; is also a barrier";
  let arguments = (ins TileGPU_SharedType:$signals);
  let assemblyFormat = "$signals attr-dict `:` type($signals)";
}

def TileGPU_FillOp : TileGPU_Op<"fill", [SingleBlock, NoTerminator]> {
  let summary = "Has one thread start the bulk copies of a turn";
  let description = [{
    With `after_readers`, each warp says here that it is done with the stage,
    and the last to say so starts the copies. Nothing happens unless `enabled`.
  }];
  let arguments = (ins TileGPU_SharedType:$signals, I32:$turn, I1:$enabled,
                       UnitAttr:$after_readers);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $signals `[` $turn `]` `if` $enabled (`after_readers` $after_readers^)?
    attr-dict `:` type($signals) $region
  }];
  let extraClassDeclaration = [{
    template <typename Op> auto getOps() { return getBody()->getOps<Op>(); }
  }];
}

def TileGPU_CopyBulkOp : TileGPU_Op<"copy_bulk", [HasParent<"FillOp">]> {
  let summary = "`tile.load` by the copy engine, padded with zero bits";
  let arguments = (ins Tile_ArrayType:$array, Variadic<Tile_Index>:$indices,
                       TileGPU_SharedType:$target);
  let assemblyFormat = [{
    $array `[` $indices `]` `to` $target attr-dict `:` qualified(type($array))
    `[` type($indices) `]` `,` type($target)
  }];
  let hasVerifier = 1;
}

def TileGPU_StoreBulkOp : TileGPU_Op<"store_bulk"> {
  let summary = "`tile.store` by the copy engine; the array has it when the kernel ends";
  let arguments = (ins Arg<TileGPU_SharedType, "", [MemRead]>:$source,
                       Arg<Tile_ArrayType, "", [MemWrite]>:$array,
                       Variadic<Tile_Index>:$indices);
  let assemblyFormat = [{
    $source `to` $array `[` $indices `]` attr-dict `:` type($source) `,`
    qualified(type($array)) `[` type($indices) `]`
  }];
  let hasVerifier = 1;
}

def TileGPU_AwaitOp : TileGPU_Op<"await"> {
  let summary = "Waits until the copies of a turn have arrived";
  let arguments = (ins TileGPU_SharedType:$signals, I32:$turn);
  let assemblyFormat = "$signals `[` $turn `]` attr-dict `:` type($signals)";
}

def TileGPU_CloseOp : TileGPU_Op<"close"> {
  let summary = "Makes a ring's signals ordinary memory again";
  let arguments = (ins TileGPU_SharedType:$signals);
  let assemblyFormat = "$signals attr-dict `:` type($signals)";
}

#endif // TILEC_DIALECT_TILEGPU_OPS_TD
