#ifndef TILEC_DIALECT_TILEGPU_OPS_TD
#define TILEC_DIALECT_TILEGPU_OPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tilec/Dialect/Tile/Types.td"
include "tilec/Dialect/TileGPU/Types.td"

class TileGPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileGPU_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

def TileGPU_Tile : ConfinedType<Tile_Tile,
    [CPred<"::tilec::tilegpu::hasValidLayout($_self)">],
    "tile with a layout that covers it", "::mlir::RankedTensorType">;
def TileGPU_Operand : AnyTypeOf<[TileGPU_Tile, TileGPU_SharedType]>;
def TileGPU_Count : ConfinedAttr<I32Attr, [IntNonNegative]>;

//===----------------------------------------------------------------------===//
// Effects. Barriers and fences follow from these alone; see Effects.h.
//===----------------------------------------------------------------------===//

def TileGPU_SharedMemory : Resource<"::tilec::tilegpu::SharedMemory">;
def Reads : MemRead<TileGPU_SharedMemory, 0>;
def Writes : MemWrite<TileGPU_SharedMemory, 0>;
def StartsWriting : MemWrite<TileGPU_SharedMemory, 1>;
def EndsReading : MemRead<TileGPU_SharedMemory, 2>;
def EndsWriting : MemWrite<TileGPU_SharedMemory, 2>;
def WritesUnderMBarrier : MemWrite<TileGPU_SharedMemory, 3>;

def Synchronizes
    : MemoryEffects<[MemWrite<Resource<"::tilec::tilegpu::Synchronization">>]>;

class TileGPU_Trait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::tilec::tilegpu";
}
def HasBarrier : TileGPU_Trait<"HasBarrier">;
def UsesAsyncProxy : TileGPU_Trait<"UsesAsyncProxy">;

//===----------------------------------------------------------------------===//
// Registers
//===----------------------------------------------------------------------===//

def TileGPU_ConvertOp : TileGPU_Op<"convert", [AlwaysSpeculatable, HasBarrier]> {
  let summary = "The same tile in another layout";
  let description = [{
    Costs nothing if every thread keeps its elements. Otherwise allocation
    gives it `scratch`, which it writes and reads with a barrier in between,
    once for each round that the scratch's layout calls for.

    ```mlir
    %by_columns = tilegpu.convert %by_rows through %scratch : !shared
        : tensor<64x64xf32, #rows> -> tensor<64x64xf32, #columns>
    ```
  }];
  let arguments = (ins TileGPU_Tile:$source,
      Arg<Optional<TileGPU_SharedType>, "", [StartsWriting, EndsReading]>:$scratch);
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = [{
    $source (`through` $scratch^ `:` type($scratch))? attr-dict `:`
    type($source) `->` type($result)
  }];
  let extraClassDeclaration = [{
    bool crossesThreads();
  }];
}

def TileGPU_SliceOp : TileGPU_Op<"slice", [Pure, SameOperandsAndResultElementType]> {
  let summary = "One of the equal parts of a tile along an axis";
  let description = [{
    Each thread must hold the same elements of every part.

    ```mlir
    %right = tilegpu.slice %t axis 1 part 1 : tensor<64x64xf32, #l> -> tensor<64x32xf32, #m>
    ```
  }];
  let arguments = (ins TileGPU_Tile:$source, TileGPU_Count:$axis, TileGPU_Count:$part);
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = [{
    $source `axis` $axis `part` $part attr-dict `:` type($source) `->` type($result)
  }];
}

def TileGPU_MmaOp : TileGPU_Op<"mma", [AllTypesMatch<["acc", "result"]>]> {
  let summary = "`tile.mma` by `mma.sync`, `wgmma`, MFMA, WMMA or scalar FMAs";
  let description = [{
    An operand is in shared memory, or in the layout that `ProductLayout`
    derives from the accumulator's. With no instruction, each thread multiplies
    and adds on its own.

    The result of an asynchronous instruction is in flight until an `mma_wait`.
    Until then it can only be carried round a loop or be the next accumulator.
    One in tensor memory has no wait, and is to become a `tensor_mma`.
  }];
  let arguments = (ins
    Arg<TileGPU_Operand, "", [Reads]>:$lhs,
    Arg<TileGPU_Operand, "", [Reads]>:$rhs,
    TileGPU_Tile:$acc,
    Variadic<TileGPU_Tile>:$scales,
    OptionalAttr<TileGPU_InstructionAttr>:$instruction,
    UnitAttr:$lhs_unsigned, UnitAttr:$rhs_unsigned
  );
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $acc (`scales` `(` $scales^ `:` type($scales) `)`)?
    attr-dict `:` type($lhs) `,` type($rhs) `->` type($acc)
  }];
  let extraClassDeclaration = [{
    bool isAsync() { return getInstruction() && getInstruction()->isAsync(); }
    bool isInTensorMemory() { return isAsync() && getInstruction()->getInTensorMemory(); }
    ProductShape getShape();
  }];
}

def TileGPU_TensorMmaOp : TileGPU_Op<"tensor_mma", [UsesAsyncProxy]> {
  let summary = "A product into tensor memory: `tcgen05.mma`";
  let description = [{
    Adds to `acc` if `adds`, and else overwrites it. It counts as over when the
    next operation starts: channels see to it that no other role can tell.

    If `rhs` has half the columns of `acc`, a pair of blocks multiplies as one.
    Each has its own rows, and the even one the first half of `rhs`.

    ```mlir
    tilegpu.tensor_mma %a, %b, %sums if %adds {instruction = #f16} : !a, !b, !sums
    ```
  }];
  let arguments = (ins
    Arg<TileGPU_SharedType, "", [Reads]>:$lhs,
    Arg<TileGPU_SharedType, "", [Reads]>:$rhs,
    Arg<TileGPU_SharedType, "", [Reads, Writes]>:$acc,
    I1:$adds,
    Arg<Variadic<TileGPU_SharedType>, "", [Reads]>:$scales,
    TileGPU_InstructionAttr:$instruction
  );
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $acc `if` $adds (`scales` `(` $scales^ `:` type($scales) `)`)?
    attr-dict `:` type($lhs) `,` type($rhs) `,` type($acc)
  }];
}

def TileGPU_MmaWaitOp : TileGPU_Op<"mma_wait", [
    AttrSizedOperandSegments, Synchronizes, UsesAsyncProxy]> {
  let summary = "Waits for this warp's products but the last `pending`: `wgmma.wait_group`";
  let description = [{
    Gives the value of `product`, which must be among those. They count as
    reading their `buffers` until here.

    ```mlir
    %started = tilegpu.mma %a, %b, %acc {instruction = #wgmma} : !shared, !shared -> !sums
    %sums = tilegpu.mma_wait %started reading(%a, %b) pending 0
        : (!sums, !shared, !shared) -> !sums
    ```
  }];
  let arguments = (ins Optional<TileGPU_Tile>:$product,
                       Arg<Variadic<TileGPU_SharedType>, "", [EndsReading]>:$buffers,
                       TileGPU_Count:$pending);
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
  let summary = "Room in shared or tensor memory for `stages` tiles";
  let description = [{
    The room is reserved until the last use of it or of a stage of it.
    Allocation sets `offset`, in bytes.
  }];
  let arguments = (ins DefaultValuedAttr<I32Attr, "1">:$stages,
                       OptionalAttr<I32Attr>:$offset);
  let results = (outs Res<TileGPU_SharedType, "", [MemAlloc<TileGPU_SharedMemory>]>:$result);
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

    ```mlir
    %ring = tilegpu.alloc {stages = 3 : i32} : !shared
    %stage = tilegpu.stage %ring[%i] : !shared -> !transposed
    ```
  }];
  let arguments = (ins TileGPU_SharedType:$buffer, I32:$index);
  let results = (outs TileGPU_SharedType:$result);
  let assemblyFormat = "$buffer `[` $index `]` attr-dict `:` type($buffer) `->` type($result)";
}

def TileGPU_WriteOp : TileGPU_Op<"write", [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Puts a tile in shared memory, or in tensor memory by `tcgen05.st`";
  let description = [{
    If there is a `wait` for its buffer, it ends at the next one, as a copy does.
  }];
  let arguments = (ins TileGPU_Tile:$value, TileGPU_SharedType:$target);
  let assemblyFormat = "$value `,` $target attr-dict `:` type($value) `,` type($target)";
}

def TileGPU_ReadOp : TileGPU_Op<"read"> {
  let summary = "Takes a tile from shared memory in any layout, or from tensor memory by `tcgen05.ld`";
  let arguments = (ins Arg<TileGPU_SharedType, "", [Reads]>:$source);
  let results = (outs TileGPU_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

def TileGPU_CopyAsyncOp : TileGPU_Op<"copy_async", [SingleBlock, RecursiveMemoryEffects]> {
  let summary = "Starts a load whose result goes to shared memory: `cp.async`";
  let description = [{
    The body is one `tile.load` or `tile.gather` that pads with zero bits, and
    a yield of it. Unless `enabled`, nothing is read and `target` is filled with
    zeros. The data is there after a `commit`, a `wait` and a barrier.

    ```mlir
    tilegpu.copy_async %stage if %more : !shared {
      %t = tile.load %a[%i, %k] : !matrix[i32, i32] -> !tile
      tilegpu.yield %t : !tile
    }
    tilegpu.commit
    tilegpu.wait %ring pending 1 : !shared
    ```
  }];
  let arguments = (ins Arg<TileGPU_SharedType, "", [StartsWriting]>:$target, I1:$enabled);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$target `if` $enabled attr-dict `:` type($target) $region";
  let hasVerifier = 0;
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

def TileGPU_CommitOp : TileGPU_Op<"commit", [Synchronizes]> {
  let summary = "Groups the copies started since the last commit: `cp.async.commit_group`";
  let assemblyFormat = "attr-dict";
}

def TileGPU_WaitOp : TileGPU_Op<"wait", [Synchronizes]> {
  let summary = "Waits for this thread's copies but the last `pending` groups: `cp.async.wait_group`";
  let description = [{
    The copies count as written to `buffers` here, not where they started. With
    `keeps_previous`, the copies that follow in this iteration of a loop leave
    the previous iteration's stage alone, so a product may still be reading it.
  }];
  let arguments = (ins Arg<Variadic<TileGPU_SharedType>, "", [EndsWriting]>:$buffers,
                       TileGPU_Count:$pending, UnitAttr:$keeps_previous);
  let assemblyFormat = "$buffers `pending` $pending attr-dict `:` type($buffers)";
}

def TileGPU_FenceOp : TileGPU_Op<"fence", [Synchronizes]> {
  let summary = "Lets wgmma and TMA see this thread's writes after a barrier: `fence.proxy.async`";
  let assemblyFormat = "attr-dict";
}

def TileGPU_BarrierOp : TileGPU_Op<"barrier", [Synchronizes, HasBarrier]> {
  let summary = "Orders a block's earlier accesses before its later ones";
  let assemblyFormat = "attr-dict";
}

//===----------------------------------------------------------------------===//
// TMA
//===----------------------------------------------------------------------===//

// `mbarriers` is an allocation that has, for each stage of a pipeline, an
// mbarrier and a count of the warps that have released the stage.

def TileGPU_MBarrierInitOp : TileGPU_Op<"mbarrier_init", [HasBarrier]> {
  let summary = "Readies every stage's mbarrier for phase 0; is also a barrier and a fence";
  let arguments = (ins Arg<TileGPU_SharedType, "", [StartsWriting, EndsReading]>:$mbarriers);
  let assemblyFormat = "$mbarriers attr-dict `:` type($mbarriers)";
}

def TileGPU_MBarrierWaitOp : TileGPU_Op<"mbarrier_wait", [Synchronizes]> {
  let summary = "Waits until a stage's loads have arrived, in a phase of this parity";
  let arguments = (ins Arg<TileGPU_SharedType, "", [EndsReading]>:$mbarriers,
                       I32:$stage, I32:$parity);
  let assemblyFormat = "$mbarriers `[` $stage `]` `parity` $parity attr-dict `:` type($mbarriers)";
}

def TileGPU_MBarrierInvalOp : TileGPU_Op<"mbarrier_inval"> {
  let summary = "Makes mbarriers ordinary memory again";
  let arguments = (ins Arg<TileGPU_SharedType, "", [Writes]>:$mbarriers);
  let assemblyFormat = "$mbarriers attr-dict `:` type($mbarriers)";
}

def TileGPU_TMAIssueOp : TileGPU_Op<"tma_issue", [
    SingleBlock, NoTerminator, Synchronizes, RecursiveMemoryEffects]> {
  let summary = "Has one thread start a stage's next phase, and the TMA loads that end it";
  let description = [{
    With `after_readers`, each warp releases the stage here, and the last to do
    so starts the loads. Nothing happens unless `enabled`.

    ```mlir
    tilegpu.tma_issue %mbarriers[%i] if %more : !mbarriers {
      tilegpu.tma_load %a[%row, %k] to %stage if %true : !matrix[i32, i32], !shared
    }
    tilegpu.mbarrier_wait %mbarriers[%i] parity %phase : !mbarriers
    ```
  }];
  let arguments = (ins Arg<TileGPU_SharedType, "", [EndsReading]>:$mbarriers,
                       I32:$stage, I1:$enabled, UnitAttr:$after_readers);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $mbarriers `[` $stage `]` `if` $enabled (`after_readers` $after_readers^)?
    attr-dict `:` type($mbarriers) $region
  }];
  let extraClassDeclaration = [{
    template <typename Op> auto getOps() { return getBody()->getOps<Op>(); }
  }];
}

def TileGPU_TMALoadOp : TileGPU_Op<"tma_load"> {
  let summary = "`tile.load` by `cp.async.bulk.tensor`, padded with zero bits";
  let description = [{
    The host must know `array`. Unless `enabled`, `target` stays as it is.
    It stands in a `tma_issue`, or else belongs to the loader and has no channel yet.

    Blocks whose ranks differ only in the bits of `shared_by` load the same tile.
    Each loads a part of it for all.
  }];
  let arguments = (ins Arg<Tile_ArrayType, "", [MemRead]>:$array,
                       Variadic<Tile_Index>:$indices,
                       Arg<TileGPU_SharedType, "", [WritesUnderMBarrier]>:$target,
                       I1:$enabled, UnitAttr:$in_elements,
                       DefaultValuedAttr<TileGPU_Count, "0">:$shared_by);
  let assemblyFormat = [{
    $array `[` $indices `]` `to` $target `if` $enabled attr-dict `:`
    qualified(type($array)) `[` type($indices) `]` `,` type($target)
  }];
}

def TileGPU_TMAStoreOp : TileGPU_Op<"tma_store", [UsesAsyncProxy]> {
  let summary = "`tile.store` by `cp.async.bulk.tensor`; the array has it when the kernel ends";
  let arguments = (ins Arg<TileGPU_SharedType, "", [Reads]>:$source,
                       Arg<Tile_ArrayType, "", [MemWrite]>:$array,
                       Variadic<Tile_Index>:$indices);
  let assemblyFormat = [{
    $source `to` $array `[` $indices `]` attr-dict `:` type($source) `,`
    qualified(type($array)) `[` type($indices) `]`
  }];
}

//===----------------------------------------------------------------------===//
// Warp roles and clusters
//===----------------------------------------------------------------------===//

def TileGPU_RolesOp : TileGPU_Op<"roles", [
    SingleBlock, NoTerminator, NoRegionArguments, Synchronizes, RecursiveMemoryEffects,
    HasParent<"::tilec::tile::KernelOp">]> {
  let summary = "Regions that run side by side, each in warps of its own: `setmaxnreg`";
  let description = [{
    Is the last thing that a kernel does. It starts with a barrier of the whole
    cluster, and allocates tensor memory, whose address passes through `slot`.
    The first region is the consumers'. A layout is for its region's threads,
    and a barrier orders those alone.

    Regions share allocations, and reach them only as their channels allow.

    ```mlir
    tilegpu.roles [#tilegpu.role<consumer>, #tilegpu.role<loader>] {
      ...
      tilegpu.join
    }, {
      ...
    }
    ```
  }];
  let arguments = (ins TypedArrayAttrBase<TileGPU_RoleAttr, "roles">:$roles,
                       Arg<Optional<TileGPU_SharedType>, "", [EndsReading]>:$slot);
  let regions = (region VariadicRegion<SizedRegion<1>>:$bodies);
  let assemblyFormat = "$roles (`through` $slot^ `:` type($slot))? attr-dict-with-keyword $bodies";
  let extraClassDeclaration = [{
    Role getRole(unsigned region) { return ::llvm::cast<RoleAttr>(getRoles()[region]).getValue(); }
  }];
}

def TileGPU_JoinOp : TileGPU_Op<"join", [Synchronizes, HasBarrier]> {
  let summary = "The consumers wait for all other roles to end, and free tensor memory";
  let description = [{
    The channels' buffers can then serve for other things.
  }];
  let assemblyFormat = "attr-dict";
}

def TileGPU_ChannelOp : TileGPU_Op<"channel"> {
  let summary = "Readies two mbarriers for each stage, by which two parties hand it to and fro";
  let description = [{
    A party is one role or more. Party 0 may acquire each stage at once. After
    that, party `p` can acquire it when the other has released it, which takes
    `arrivals[p]`. The even block of a pair also awaits `relays[p]`.

    With several stages, each goes there and back once for each `next_stage`.

    ```mlir
    tilegpu.channel %mbarriers arrivals [1, 4] relays [0, 0] : !mbarriers
    // In party 0, which has four warps. Party 1 reads between an acquire and a release of its own.
    %i = tilegpu.next_stage %mbarriers : !mbarriers
    %stage = tilegpu.stage %ring[%i] : !shared -> !shared
    tilegpu.acquire %mbarriers[%i] as 0(%ring) : !mbarriers(!shared)
    tilegpu.write %t, %stage : !tile, !shared
    tilegpu.release %mbarriers[%i] as 0(%ring) after threads : !mbarriers(!shared)
    ```
  }];
  let arguments = (ins Arg<TileGPU_SharedType, "", [WritesUnderMBarrier]>:$mbarriers,
                       ConfinedAttr<DenseI32ArrayAttr, [DenseArrayCount<2>]>:$arrivals,
                       ConfinedAttr<DenseI32ArrayAttr, [DenseArrayCount<2>]>:$relays);
  let assemblyFormat = "$mbarriers `arrivals` $arrivals `relays` $relays attr-dict `:` type($mbarriers)";
}

def TileGPU_NextStageOp : TileGPU_Op<"next_stage", [Synchronizes]> {
  let summary = "Moves this role on to a channel's next stage, from 0 round and round";
  let arguments = (ins TileGPU_SharedType:$mbarriers);
  let results = (outs I32:$stage);
  let assemblyFormat = "$mbarriers attr-dict `:` type($mbarriers)";
}

def TileGPU_Party : ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<1>]>;

def TileGPU_AcquireOp : TileGPU_Op<"acquire", [Synchronizes]> {
  let summary = "Waits on an mbarrier until a stage of `buffers` is this party's";
  let description = [{
    With `relays`, the odd block of a pair then tells the even one so.
  }];
  let arguments = (ins TileGPU_SharedType:$mbarriers, I32:$stage,
                       Variadic<TileGPU_SharedType>:$buffers, TileGPU_Party:$party,
                       UnitAttr:$relays);
  let assemblyFormat = [{
    $mbarriers `[` $stage `]` `as` $party `(` $buffers `)` attr-dict `:`
    type($mbarriers) `(` type($buffers) `)`
  }];
}

def TileGPU_ReleaseOp : TileGPU_Op<"release", [Synchronizes]> {
  let summary = "Hands a stage to the other party, once this role's work on it is over";
  let description = [{
    Arrives once for each warp, for each thread's `cp.async`, or by
    `tcgen05.commit`. It does so in every block whose rank differs from this
    one's only in the bits of `blocks`. The loader releases what it
    fills by `tma_issue`.
  }];
  let arguments = (ins TileGPU_SharedType:$mbarriers, I32:$stage,
                       Variadic<TileGPU_SharedType>:$buffers, TileGPU_Party:$party,
                       TileGPU_ArrivalAttr:$after, DefaultValuedAttr<TileGPU_Count, "0">:$blocks);
  let assemblyFormat = [{
    $mbarriers `[` $stage `]` `as` $party `(` $buffers `)` `after` $after attr-dict `:`
    type($mbarriers) `(` type($buffers) `)`
  }];
}

def TileGPU_TurnOp : TileGPU_Op<"turn", [Synchronizes, HasParent<"::mlir::scf::ForOp">]> {
  let summary = "Waits for this group's turn among two groups of four warps, or `passes` it on";
  let description = [{
    The first group has the first turn. It passes it on later in the same
    block, and waits for nothing in between.
  }];
  let arguments = (ins UnitAttr:$passes);
  let assemblyFormat = "(`passes` $passes^)? attr-dict";
}

def TileGPU_RankOp : TileGPU_Op<"rank", [Pure]> {
  let summary = "One bit of the block's number in its cluster, as 0 or 1";
  let arguments = (ins TileGPU_Count:$bit);
  let results = (outs I32:$result);
  let assemblyFormat = "$bit attr-dict";
}

#endif // TILEC_DIALECT_TILEGPU_OPS_TD
