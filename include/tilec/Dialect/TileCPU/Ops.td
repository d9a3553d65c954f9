#ifndef TILEC_DIALECT_TILECPU_OPS_TD
#define TILEC_DIALECT_TILECPU_OPS_TD

include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tilec/Dialect/Tile/Types.td"

def TileCPU_Dialect : Dialect {
  let name = "tilecpu";
  let cppNamespace = "::tilec::tilecpu";
  let summary = "Tiles as loop nests over a processor's vectors";
  let description = [{
    Extends the `tile` dialect, whose operations stay. The results of buffers,
    packs, products, reductions, scans, atomics and control flow are *stored* in
    the thread's arena. Every other tile is *fused*: it is computed a vector at a
    time in the loop nest of each operation that reads it.

    | Attribute | On | Meaning |
    |---|---|---|
    | `tilecpu.target` | The kernel | The processor |
    | `tilecpu.arena` | The kernel | The arena's size in bytes |
    | `tilecpu.offsets` | What has stored tiles | Their places in the arena, then that of any scratch space |
    | `tilecpu.joined` | A buffer; a store; a pack | It shares the loops of the next reduction; of the next store; of the next product, which packs one band of rows at a time |
    | `tilecpu.nontemporal` | A store or scatter | It bypasses the cache if the array is large, and otherwise prefetches its lines |
    | `tilecpu.combined` | An atomic addition | A thread sums so many of the array's first elements privately |
  }];
  let dependentDialects = ["::tilec::tile::TileDialect"];
  let hasOperationAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
}

def TileCPU_TargetAttr : AttrDef<TileCPU_Dialect, "Target"> {
  let mnemonic = "target";
  let summary = "A processor's vector unit";
  let description = [{
    Every one has a fused multiply-add, rounding and float16 conversion. `x86`
    has masked accesses of 32 and 64 bits, and stores that bypass the cache;
    with 512 bits, it has masked accesses of every size and `vscalefps`.
    `bfloat_dots` says that `vdpbf16ps` is faster than two multiply-adds, and
    `byte_dots` that there are Arm's `sdot` and `udot`.
  }];
  let parameters = (ins "unsigned":$bits, "unsigned":$registers, "bool":$x86,
                        DefaultValuedParameter<"bool", "false">:$bfloat_dots,
                        DefaultValuedParameter<"bool", "false">:$byte_dots);
  let assemblyFormat = "`<` struct(params) `>`";
  let extraClassDeclaration = [{
    bool hasAVX512() const { return getX86() && getBits() == 512; }

    /// How many bits count the lanes of an elementwise loop. A vector of 32-bit
    /// elements fills a register, or two if they are as short as 128 bits.
    unsigned getLaneBits() const {
      return ::llvm::Log2_32(std::max(getBits(), 256U) / 32);
    }
  }];
}

class TileCPU_Op<string mnemonic, list<Trait> traits = []>
    : Op<TileCPU_Dialect, mnemonic, traits>;

def TileCPU_KeepsValues : NativeOpTrait<"KeepsValues"> {
  let cppNamespace = "::tilec::tile";
}

def TileCPU_InterleaveOp : TileCPU_Op<"interleave", [
    Pure, AllTypesMatch<["first", "second"]>]> {
  let summary = "Two tiles side by side, along an axis on which each has one element";
  let description = [{
    Where lanes cross that axis, it is a shuffle.

    ```mlir
    %pairs = tilecpu.interleave %low, %high along 1
        : tensor<64x1xi8> -> tensor<64x2xi8>
    ```
  }];
  let arguments = (ins Tile_Tile:$first, Tile_Tile:$second, I32Attr:$axis);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $first `,` $second `along` $axis attr-dict `:` type($first) `->` type($result)
  }];
  let hasVerifier = 1;
}

def TileCPU_GroupOp : TileCPU_Op<"group", [Pure]> {
  let summary = "Puts each two or four neighbours along an axis in one i32";
  let description = [{
    The first has the low bits. In a *pair*, bytes are extended to 16 bits. Only
    bytes come in fours.

    ```mlir
    %pairs = tilecpu.group %w along 0 : tensor<64x128xbf16> -> tensor<32x128xi32>
    ```
  }];
  let arguments = (ins Tile_TileOf<[BF16, I8]>:$source, I32Attr:$axis,
                       UnitAttr:$is_unsigned);
  let results = (outs Tile_TileOf<[I32]>:$result);
  let assemblyFormat = [{
    $source `along` $axis (`unsigned` $is_unsigned^)? attr-dict `:` type($source)
    `->` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// How many elements of the source make one of the result.
    unsigned getSize() {
      return getSource().getType().getNumElements() / getType().getNumElements();
    }
  }];
}

def TileCPU_LookupOp : TileCPU_Op<"lookup", [
    Pure, AllShapesMatch<["codes", "result"]>,
    AllElementTypesMatch<["table", "result"]>]> {
  let summary = "Picks from each row of a stored table by the low 4 bits of each code";
  let description = [{
    Where lanes run along a row, it is a shuffle.

    ```mlir
    %w = tilecpu.lookup %codes in %table
        : tensor<8x128xi8>, tensor<8x16xbf16> -> tensor<8x128xbf16>
    ```
  }];
  let arguments = (ins Tile_Tile:$codes, Tile_Tile:$table);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $codes `in` $table attr-dict `:` type($codes) `,` type($table) `->` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    static constexpr unsigned codeBits = 4, entries = 1 << codeBits;
  }];
}

def TileCPU_BoundsOp : TileCPU_Op<"bounds", [Pure]> {
  let summary = "A mask that holds where each coordinate is below its limit";
  let description = [{
    Each limit is from 0 to the axis's extent. Inside, a nest tests nothing.

    ```mlir
    %inside = tilecpu.bounds [%rows, %columns] : tensor<64x64xi1>
    ```
  }];
  let arguments = (ins Variadic<I32>:$limits);
  let results = (outs Tile_TileOf<[I1]>:$result);
  let assemblyFormat = "`[` $limits `]` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def TileCPU_TrimOp : TileCPU_Op<"trim", [
    Pure, TileCPU_KeepsValues, AllTypesMatch<["source", "result"]>]> {
  let summary = "Lets the nest that reads a tile stop at a limit on each axis";
  let description = [{
    Each limit is from 0 to the axis's extent. Nothing depends on the elements
    past it, unless a reduction combines them: then they all equal the last one
    within it.

    ```mlir
    %row = tilecpu.trim %padded to [%one, %n] : tensor<1x1024xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$source, Variadic<I32>:$limits);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source `to` `[` $limits `]` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def TileCPU_BufferOp : TileCPU_Op<"buffer", [MemoryEffects<[MemRead]>,
    TileCPU_KeepsValues, AllTypesMatch<["source", "result"]>]> {
  let summary = "Computes a fused tile, and stores it in the arena";
  let description = [{
    `reason` is for the reader.

    ```mlir
    %stored = tilecpu.buffer %e "reused" : tensor<1x1024xf32>
    ```

    A table that only lookups read may have `planes`. Each row then holds one
    byte of all its 16 entries, then the next, for so many of the highest bytes.
    The others are zero.
  }];
  let arguments = (ins Tile_Tile:$source, StrAttr:$reason,
                       DefaultValuedAttr<I32Attr, "0">:$planes);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source $reason attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def TileCPU_PackOp : TileCPU_Op<"pack", [
    MemoryEffects<[MemRead]>, AttrSizedOperandSegments,
    AllShapesMatch<["source", "result"]>]> {
  let summary = "Stores an operand of a product, widened to the type of its sums";
  let description = [{
    Rows are cut into pieces of `panel` columns, and the pieces that lie under
    one another are stored together.

    ```mlir
    %packed = tilecpu.pack %b panel 32 : tensor<64x128xf16> -> tensor<64x128xf32>
    ```

    A *kept* one has `slots` that last through a range of blocks. `key` has all
    the scalars that its source varies with, so a `slot` that was filled under
    the same key is used as it is. Otherwise that slot is filled, if it exists
    and `is_shared` expects it to be wanted again.

    ```mlir
    %packed = tilecpu.pack %b panel 32 kept in %k of 256 if %shared by [%k, %j]
        : tensor<64x128xf16> -> tensor<64x128xf32>
    ```
  }];
  let arguments = (ins
    Tile_Tile:$source, I32Attr:$panel, UnitAttr:$is_unsigned, Optional<I64>:$slot,
    DefaultValuedAttr<I32Attr, "0">:$slots, Optional<I1>:$is_shared, Variadic<I64>:$key);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $source `panel` $panel (`unsigned` $is_unsigned^)?
    (`kept` `in` $slot^ `of` $slots `if` $is_shared `by` ` ` `[` $key `]`)? attr-dict
    `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def TileCPU_ProductOp : TileCPU_Op<"product", [MemoryEffects<[MemRead]>,
    AttrSizedOperandSegments, AllTypesMatch<["acc", "result"]>]> {
  let summary = "`acc + lhs @ rhs`, up to a number of rows, columns and terms";
  let description = [{
    Nothing depends on the later rows and columns, and later terms change no sum.
    `lhs` is stored by rows. The right operand comes in one form or in both:

    - `packed` is stored. `band` rows of one panel's sums stay in registers.
    - `streamed` is fused, and is read and widened once, while the sums stay in
      the cache. It is taken if there are at most `streamed_rows` rows.

    With a `group` of 2 or 4, both operands come from a `tilecpu.group` of that
    size: of bfloat16 if the sums are floats, and otherwise of integers. In fours,
    both are signed or neither is.

    Nothing depends on the sums where the mask `wanted` is false, so a band leaves
    out such panels at each end. With `skips_zeros`, it leaves out the first and
    last terms where its rows of `lhs` are zero, if `packed` is finite.

    ```mlir
    %sums = tilecpu.product %acc plus %a packed(%packed : tensor<64x128xf32>) to [%m, %n, %k]
        {band = 8 : i32} : tensor<32x64xf32> -> tensor<32x128xf32>
    ```
  }];
  let arguments = (ins
    Tile_Tile:$acc, Tile_Tile:$lhs, Optional<Tile_Tile>:$packed,
    Optional<Tile_Tile>:$streamed, I32:$rows, I32:$columns, I32:$depth,
    Optional<Tile_TileOf<[I1]>>:$wanted, I32Attr:$band,
    DefaultValuedAttr<I32Attr, "0">:$streamed_rows, UnitAttr:$rhs_unsigned,
    DefaultValuedAttr<I32Attr, "1">:$group, UnitAttr:$skips_zeros);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $acc `plus` $lhs (`packed` `(` $packed^ `:` type($packed) `)`)?
    (`streamed` `(` $streamed^ `:` type($streamed) `)`)?
    `to` `[` $rows `,` $columns `,` $depth `]`
    (`wanted` `(` $wanted^ `:` type($wanted) `)`)? attr-dict `:` type($lhs) `->` type($acc)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The pack of `lhs`, if it is joined to this; or null.
    PackOp getJoinedPack();
    bool hasFloatFactors() { return getLhs().getType().getElementType().isFloat(); }
    bool hasBfloatPairs() { return getGroup() == 2 && getType().getElementType().isF32(); }

    /// No band has more rows, and no more are ever streamed.
    static constexpr int64_t mostRowsAtOnce = 16;
    /// The operands are read in whole steps of at most so many terms.
    static constexpr unsigned depthStep = 64;
    /// Weights that run along the columns are taken so many vectors at a time.
    static constexpr unsigned heldVectors = 8;
    /// Those that run along the terms: so many columns, of so many vectors.
    static constexpr unsigned stagedColumns = 4, stagedVectors = 64;
  }];
}

def TileCPU_PrefetchOp : TileCPU_Op<"prefetch", [MemoryEffects<[MemWrite]>]> {
  let summary = "Has the next loop nest fetch, as it goes, what a load will read later";
  let description = [{
    `tile` is the result of a load or a gather, whose addresses will then be
    `distance` bytes higher. That is a guess, which cannot change a result.

    ```mlir
    tilecpu.prefetch %row ahead %stride : tensor<1x1024xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$tile, I64:$distance);
  let assemblyFormat = "$tile `ahead` $distance attr-dict `:` type($tile)";
  let hasVerifier = 1;
}

#endif // TILEC_DIALECT_TILECPU_OPS_TD
