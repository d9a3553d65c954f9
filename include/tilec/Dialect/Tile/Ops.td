#ifndef TILEC_DIALECT_TILE_OPS_TD
#define TILEC_DIALECT_TILE_OPS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "tilec/Dialect/Tile/Enums.td"
include "tilec/Dialect/Tile/Interfaces.td"
include "tilec/Dialect/Tile/Types.td"

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits>;

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

def Tile_KernelOp : Tile_Op<"kernel", [
    FunctionOpInterface, IsolatedFromAbove]> {
  let summary = "The code that each block of a grid runs";
  let description = [{
    Takes arrays and scalars. Hints are optional integer attributes, and never
    change a result: `num_warps`, `occupancy` (blocks on a multiprocessor),
    `num_ctas` (the GPU's blocks that share one block's work) and `warp_roles`.
    With `line_info`, the binary has the locations of the operations. With
    `no_fusion`, every product is rounded before it is added. With
    `dependent_launch`, every launch may start before the last one has ended.

    An integer argument may have the attribute `tile.divisor`, a power of two
    that divides it, and is then not negative. An array of rank 0 also serves as
    a pointer, whose memory is reached through subarrays. Its `index` is 32 only
    if that memory spans fewer than 2^31 bytes. An array with the attribute
    `tile.small` spans fewer than 2^31 elements.

    ```mlir
    tile.kernel @nothing(%a: !tile.array<f32, [?], [1]>, %n: i32 {tile.divisor = 16 : i64})
        attributes {num_warps = 4 : i32} {
      tile.return
    }
    ```
  }];
  let arguments = (ins
    SymbolNameAttr:$sym_name,
    TypeAttrOf<FunctionType>:$function_type,
    OptionalAttr<DictArrayAttr>:$arg_attrs,
    OptionalAttr<DictArrayAttr>:$res_attrs,
    OptionalAttr<ConfinedAttr<I32Attr, [IntMinValue<1>, IntMaxValue<32>, IntPowerOf2]>>:$num_warps,
    OptionalAttr<ConfinedAttr<I32Attr, [IntMinValue<1>, IntMaxValue<32>]>>:$occupancy,
    OptionalAttr<ConfinedAttr<I32Attr, [IntMinValue<1>, IntMaxValue<16>, IntPowerOf2]>>:$num_ctas,
    UnitAttr:$warp_roles,
    UnitAttr:$dependent_launch,
    UnitAttr:$line_info,
    UnitAttr:$no_fusion
  );
  let regions = (region SizedRegion<1>:$body);
  let skipDefaultBuilders = 1;
  // Creates the entry block too, with no terminator.
  let builders = [
    OpBuilder<(ins "::llvm::StringRef":$name, "::mlir::TypeRange":$parameters)>
  ];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::llvm::ArrayRef<::mlir::Type> getArgumentTypes() {
      return getFunctionType().getInputs();
    }
    ::llvm::ArrayRef<::mlir::Type> getResultTypes() { return {}; }
    ::mlir::Region *getCallableRegion() { return &getBody(); }

    static constexpr ::llvm::StringLiteral divisorName = "tile.divisor";
    static constexpr ::llvm::StringLiteral smallName = "tile.small";
  }];
}

def Tile_ReturnOp : Tile_Op<"return", [Pure, Terminator, HasParent<"KernelOp">]> {
  let summary = "Ends a kernel";
  let assemblyFormat = "attr-dict";
}

class Tile_GridOp<string mnemonic> : Tile_Op<mnemonic, [Pure]> {
  let arguments = (ins
    ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<2>]>:$axis);
  let results = (outs I32:$result);
  let builders = [OpBuilder<(ins "unsigned":$axis), [{
    build($_builder, $_state, $_builder.getI32Type(), axis);
  }]>];
  let assemblyFormat = "$axis attr-dict";
}

def Tile_BlockIdOp : Tile_GridOp<"block_id"> {
  let summary = "This block's position along an axis of the grid";
}

def Tile_NumBlocksOp : Tile_GridOp<"num_blocks"> {
  let summary = "The grid's extent along an axis";
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

class Tile_AxisOp<string mnemonic> : Tile_Op<mnemonic, [Pure,
    TypesMatchWith<"the result has the array's index type", "array", "result",
                   "::llvm::cast<ArrayType>($_self).getIndexType()">]> {
  let arguments = (ins Tile_ArrayType:$array, I32Attr:$axis);
  let results = (outs Tile_Index:$result);
  let assemblyFormat = "$array `,` $axis attr-dict `:` qualified(type($array))";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tile_ExtentOp : Tile_AxisOp<"extent"> {
  let summary = "An array's length along an axis";
}

def Tile_StrideOp : Tile_AxisOp<"stride"> {
  let summary = "An array's stride along an axis, in elements";
}

def Tile_SubarrayOp : Tile_Op<"subarray", [Pure, AttrSizedOperandSegments]> {
  let summary = "An array in the memory of another";
  let description = [{
    Starts `offset` elements after the first of `source`. Nothing checks that it
    lies within `source`, or that what its type promises is true. Its own
    elements may be of another type. Addresses wrap round at 2^64.

    ```mlir
    %column = tile.subarray %a offset %at extents [%n : i32] strides [%s : i32]
        : !matrix -> !tile.array<f32, [?], [?]>
    ```
  }];
  let arguments = (ins Tile_ArrayType:$source, I64:$offset,
                       Variadic<Tile_Index>:$extents,
                       Variadic<Tile_Index>:$strides);
  let results = (outs Tile_ArrayType:$result);
  let assemblyFormat = [{
    $source `offset` $offset `extents` `[` ($extents^ `:` type($extents))? `]`
    `strides` `[` ($strides^ `:` type($strides))? `]` attr-dict `:`
    qualified(type($source)) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_AddressOp : Tile_Op<"address", [Pure]> {
  let summary = "The address of an array's first element";
  let description = [{
    From then on, a store to any address counts as one to `array`.
  }];
  let arguments = (ins Tile_ArrayType:$array);
  let results = (outs I64:$result);
  let builders = [OpBuilder<(ins "::mlir::Value":$array), [{
    build($_builder, $_state, $_builder.getI64Type(), array);
  }]>];
  let assemblyFormat = "$array attr-dict `:` qualified(type($array))";
}

def Tile_FromAddressOp : Tile_Op<"from_address", [Pure]> {
  let summary = "The array of rank 0 at an address";
  let description = [{
    It and its subarrays may overlap any array. The address need not be valid
    itself: a subarray of the array at 0 reaches all memory.
  }];
  let arguments = (ins I64:$address);
  let results = (outs Tile_ArrayType:$result);
  let assemblyFormat = "$address attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def Tile_BarrierOp : Tile_Op<"barrier", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Orders the block's accesses to all arrays";
  let assemblyFormat = "attr-dict";
}

def Tile_WaitForGridOp : Tile_Op<"wait_for_grid", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Waits for the launch before this one, whose stores can then be seen";
  let description = [{
    Only a dependent launch of a kernel that has this can start any earlier.
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_LaunchDependentsOp : Tile_Op<"launch_dependents", [MemoryEffects<[MemWrite]>]> {
  let summary = "Lets a dependent launch start once every block has got here";
  let assemblyFormat = "attr-dict";
}

def Tile_LatencyAttr
    : OptionalAttr<ConfinedAttr<I32Attr, [IntMinValue<1>, IntMaxValue<10>]>>;

def Tile_LoadOp : Tile_Op<"load", [Tile_AccessOpInterface]> {
  let summary = "Reads one tile of an array";
  let description = [{
    The tile has the array's rank, and `indices` count in tiles. Elements
    outside the array are `padding`, or unspecified if there is none. An index
    may have any value, a negative one included. With `in_elements`, `indices`
    are the coordinates of the tile's first element.

    Another order of axes is a `tile.permute` of the result, and one element
    is a `tile.item` of a tile with unit extents.

    Hints never change a result. `latency` says how long the data may take to
    come, from 1 to 10, and `no_bulk` keeps it from TMA.

    ```mlir
    // Rows 64 * i to 64 * i + 63, and columns 32 * j to 32 * j + 31.
    %t = tile.load %a[%i, %j] padding(0.0 : f32) : !matrix[i32, i32] -> tensor<64x32xf32>
    ```
  }];
  let arguments = (ins
    Arg<Tile_ArrayType, "", [MemRead]>:$array,
    Variadic<Tile_Index>:$indices,
    OptionalAttr<TypedAttrInterface>:$padding,
    Tile_LatencyAttr:$latency,
    UnitAttr:$no_bulk,
    UnitAttr:$in_elements
  );
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $array `[` $indices `]` (`padding` `(` $padding^ `)`)? attr-dict `:`
    qualified(type($array)) `` custom<IndexTypes>(type($indices)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store", [Tile_AccessOpInterface]> {
  let summary = "Writes one tile of an array";
  let description = [{
    The inverse of `tile.load`. Elements outside the array are dropped.

    ```mlir
    tile.store %t, %a[%i, %j] : tensor<64x32xf32>, !matrix[i32, i32]
    ```
  }];
  let arguments = (ins
    Tile_Tile:$value,
    Arg<Tile_ArrayType, "", [MemWrite]>:$array,
    Variadic<Tile_Index>:$indices,
    UnitAttr:$no_bulk,
    UnitAttr:$in_elements
  );
  let assemblyFormat = [{
    $value `,` $array `[` $indices `]` attr-dict `:` type($value) `,`
    qualified(type($array)) `` custom<IndexTypes>(type($indices))
  }];
  let hasVerifier = 1;
}

def Tile_GatherOp : Tile_Op<"gather", [
    AttrSizedOperandSegments, Tile_AccessOpInterface]> {
  let summary = "Reads the elements at the given coordinates";
  let description = [{
    There is one index for each axis of the array, counted in elements. Each
    index, and `padding`, is a scalar or has the result's shape. The result is
    `padding` where `mask` is false or, unless `unchecked`, where a coordinate
    is negative or too large. Unchecked coordinates are signed.

    ```mlir
    %g = tile.gather %a[%i, %columns] padding(%zero : f32) mask(%m : tensor<8xi1>)
        : !matrix[i32, tensor<8xi32>] -> tensor<8xf32>
    ```
  }];
  let arguments = (ins
    Arg<Tile_ArrayType, "", [MemRead]>:$array,
    Variadic<Tile_Indices>:$indices,
    Tile_Value:$padding,
    Optional<Tile_TileOf<[I1]>>:$mask,
    UnitAttr:$unchecked,
    Tile_LatencyAttr:$latency
  );
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $array `[` $indices `]` `padding` `(` $padding `:` type($padding) `)`
    (`mask` `(` $mask^ `:` type($mask) `)`)? (`unchecked` $unchecked^)?
    attr-dict `:` qualified(type($array)) `` custom<IndexTypes>(type($indices)) `->`
    type($result)
  }];
  let hasVerifier = 1;
}

def Tile_ScatterOp : Tile_Op<"scatter", [
    AttrSizedOperandSegments, Tile_AccessOpInterface]> {
  let summary = "Writes the elements at the given coordinates";
  let description = [{
    The inverse of `tile.gather`. Where coordinates repeat, any one of their
    values is kept.

    ```mlir
    tile.scatter %g, %a[%i, %columns] : tensor<8xf32>, !matrix[i32, tensor<8xi32>]
    ```
  }];
  let arguments = (ins
    Tile_Tile:$value,
    Arg<Tile_ArrayType, "", [MemWrite]>:$array,
    Variadic<Tile_Indices>:$indices,
    Optional<Tile_TileOf<[I1]>>:$mask,
    UnitAttr:$unchecked
  );
  let assemblyFormat = [{
    $value `,` $array `[` $indices `]`
    (`mask` `(` $mask^ `:` type($mask) `)`)? (`unchecked` $unchecked^)?
    attr-dict `:` type($value) `,` qualified(type($array)) `` custom<IndexTypes>(type($indices))
  }];
  let hasVerifier = 1;
}

def Tile_AtomicOp : Tile_Op<"atomic", [AttrSizedOperandSegments,
    Tile_AccessOpInterface, AllTypesMatch<["value", "result"]>]> {
  let summary = "Accesses the elements at the given coordinates, each atomically";
  let description = [{
    Names elements as `tile.gather` does, and gives what each held before. Only
    `compare_exchange` has `expected`, and compares bits. An element that is
    left out gives `expected`, or else `value`; so does all of a `store`.

    Releasing orders the whole block's earlier accesses to any array before
    this one, and acquiring orders its later ones after it. Every kind counts as
    a write, so that none is ever merged with another, moved or dropped.

    | Kinds | Elements |
    |---|---|
    | `load`, `store` | any |
    | `add` | of 32 or 64 bits; f16, bf16 |
    | `exchange`, `compare_exchange` | of 16, 32 or 64 bits |
    | the others | i32, i64 |

    ```mlir
    %old = tile.atomic add relaxed device %g, %a[%i, %columns]
        : tensor<8xf32>, !matrix[i32, tensor<8xi32>]
    ```
  }];
  let arguments = (ins
    Tile_AtomicKind:$kind,
    Tile_MemoryOrder:$order,
    Tile_MemoryScope:$scope,
    Tile_Tile:$value,
    Arg<Tile_ArrayType, "", [MemRead, MemWrite]>:$array,
    Variadic<Tile_Indices>:$indices,
    Optional<Tile_Tile>:$expected,
    Optional<Tile_TileOf<[I1]>>:$mask,
    UnitAttr:$unchecked
  );
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $kind $order $scope $value `,` $array `[` $indices `]`
    (`expected` `(` $expected^ `:` type($expected) `)`)?
    (`mask` `(` $mask^ `:` type($mask) `)`)? (`unchecked` $unchecked^)?
    attr-dict `:` type($value) `,` qualified(type($array)) `` custom<IndexTypes>(type($indices))
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Whether `kind` takes elements of this type.
    static bool supports(AtomicKind kind, ::mlir::Type element);

    bool acquires() {
      return getOrder() == MemoryOrder::Acquire ||
             getOrder() == MemoryOrder::AcquireRelease;
    }
    bool releases() {
      return getOrder() == MemoryOrder::Release ||
             getOrder() == MemoryOrder::AcquireRelease;
    }
  }];
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

def Tile_IotaOp : Tile_Op<"iota", [Pure]> {
  let summary = "0, 1, 2 and so on, as a tile of rank 1";
  let results = (outs Tile_TileOf<[I32]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_SplatOp : Tile_Op<"splat", [Pure,
    TypesMatchWith<"the source is an element of the result", "result", "source",
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "A tile filled with one scalar";
  let arguments = (ins Tile_Scalar:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
  let hasFolder = 1;
}

def Tile_ItemOp : Tile_Op<"item", [Pure,
    TypesMatchWith<"the result is an element of the source", "source", "result",
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "The only element of a tile, as a scalar";
  let arguments = (ins Tile_Tile:$source);
  let results = (outs Tile_Scalar:$result);
  let assemblyFormat = "$source attr-dict `:` type($source)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

class Tile_ViewOp<string mnemonic>
    : Tile_Op<mnemonic, [Pure, SameOperandsAndResultElementType]> {
  let arguments = (ins Tile_Tile:$source);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasFolder = 1;
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_BroadcastOp : Tile_ViewOp<"broadcast"> {
  let summary = "Repeats a tile along its unit axes, keeping the rank";
}

def Tile_ReshapeOp : Tile_ViewOp<"reshape"> {
  let summary = "The same elements, in row-major order, with another shape";
}

def Tile_PermuteOp : Tile_ViewOp<"permute"> {
  let summary = "Reorders axes: axis `i` of the result is axis `axes[i]`";
  let description = [{
    ```mlir
    %p = tile.permute %t, [1, 0] : tensor<64x32xf32> -> tensor<32x64xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$source, DenseI64ArrayAttr:$axes);
  let assemblyFormat = [{
    $source `,` $axes attr-dict `:` type($source) `->` type($result)
  }];
}

def Tile_ExtractOp : Tile_Op<"extract", [
    Pure, AllElementTypesMatch<["source", "result"]>]> {
  let summary = "The elements at one position of an axis, which stays as 1";
  let description = [{
    `index` counts modulo the axis's extent.

    ```mlir
    %row = tile.extract %t at %i along 0 : tensor<64x32xf32> -> tensor<1x32xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$source, I32:$index, I32Attr:$axis);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $source `at` $index `along` $axis attr-dict `:` type($source) `->`
    type($result)
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

//===----------------------------------------------------------------------===//
// Reductions and products
//===----------------------------------------------------------------------===//

def Tile_ReduceOp : Tile_Op<"reduce", [
    Pure, SameOperandsShape, IsolatedFromAbove, SingleBlock]> {
  let summary = "Combines the elements along some axes, in any order";
  let description = [{
    `axes` ascend, and stay in the results with an extent of 1. The combiner
    takes one scalar for each source, then one more for each, and must be
    associative and commutative. It holds only constants and elementwise
    operations. No identity is needed, since no tile is empty.

    ```mlir
    %sum = tile.reduce %t over [1] : tensor<4x8xf32> -> tensor<4x1xf32> {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      tile.yield %c : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Tile>:$sources, DenseI64ArrayAttr:$axes);
  let results = (outs Variadic<Tile_Tile>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = [{
    $sources `over` $axes attr-dict `:` type($sources) `->` type($results)
    $combiner
  }];
  let hasRegionVerifier = 1;
}

def Tile_ScanOp : Tile_Op<"scan", [
    Pure, SameOperandsAndResultShape, IsolatedFromAbove, SingleBlock]> {
  let summary = "Combines each element with all before it along an axis";
  let description = [{
    The combiner is as that of `tile.reduce`, but need not be commutative: its
    first arguments stand for the earlier elements, which with `reverse` are
    those at higher positions. `identities` has a number for each source, and
    is only ever passed as the first arguments.

    ```mlir
    %sums = tile.scan %g along 0 from [0.0 : f32] : tensor<8xf32> -> tensor<8xf32> {
    ^bb0(%x: f32, %y: f32):
      %z = arith.addf %x, %y : f32
      tile.yield %z : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Tile>:$sources, I32Attr:$axis,
                       ArrayAttr:$identities, UnitAttr:$reverse);
  let results = (outs Variadic<Tile_Tile>:$results);
  let regions = (region SizedRegion<1>:$combiner);
  let assemblyFormat = [{
    $sources `along` $axis (`reverse` $reverse^)? `from` $identities attr-dict
    `:` type($sources) `->` type($results) $combiner
  }];
  let hasRegionVerifier = 1;
}

def Tile_YieldOp : Tile_Op<"yield", [
    Pure, Terminator, ParentOneOf<["ReduceOp", "ScanOp"]>]> {
  let summary = "The results of a combiner";
  let arguments = (ins Variadic<Tile_Scalar>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}

def Tile_MmaOp : Tile_Op<"mma", [Pure, AllTypesMatch<["acc", "result"]>]> {
  let summary = "`lhs @ rhs + acc`, for tiles of rank 2";
  let description = [{
    Products are exact or as precise as the accumulator, and are summed in any
    order. Integers are signed unless their flag says otherwise. With
    `fast_acc`, sums may keep only as many bits as the fastest instruction does.

    | Operands | Accumulator |
    |---|---|
    | f16, f8E4M3FN, f8E5M2, f8E4M3FNUZ, f8E5M2FNUZ | f16 or f32 |
    | bf16, tf32, f32 | f32 |
    | f64 | f64 |
    | i8 | i32 |

    A GPU's passes add two forms. With `scales`, one tile for each operand,
    equal blocks along k are first multiplied by an f8E4M3FN without its sign,
    or by a float8_e8m0fnu in an i8. An operand's i8 is then two float4_e2m1fn.
    With `paired`, `rhs` is this block's half of the columns, and the other
    block of its pair has the rest.

    ```mlir
    %c = tile.mma %t, %p, %acc : tensor<64x32xf32>, tensor<32x64xf32> -> tensor<64x64xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$lhs, Tile_Tile:$rhs, Tile_Tile:$acc,
                       Variadic<Tile_Tile>:$scales,
                       UnitAttr:$lhs_unsigned, UnitAttr:$rhs_unsigned,
                       UnitAttr:$fast_acc, UnitAttr:$paired);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $acc (`scales` `(` $scales^ `:` type($scales) `)`)?
    attr-dict `:` type($lhs) `,` type($rhs) `->` type($acc)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Assembly
//===----------------------------------------------------------------------===//

def Tile_InlinePTXOp : Tile_Op<"inline_ptx", [
    DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Runs PTX on the elements of tiles, `pack` at a time";
  let description = [{
    `text` and `constraints` are those of LLVM's inline assembly, with the
    results first. Which elements are taken together is unspecified, and those
    of fewer than 32 bits share registers. A scalar stands for a tile of it.

    Unless it is `pure`, the text may read and write any address, and no access
    moves across it. Only NVIDIA's targets take this operation.

    ```mlir
    %y = tile.inline_ptx "ex2.approx.f16x2 $0, $1;" "=r,r" pack 2 pure (%x)
        : (tensor<256xf16>) -> tensor<256xf16>
    ```
  }];
  let arguments = (ins Variadic<Tile_Value>:$inputs, StrAttr:$text,
                       StrAttr:$constraints,
                       ConfinedAttr<I32Attr, [IntPositive]>:$pack,
                       UnitAttr:$pure);
  let results = (outs Variadic<Tile_Value>:$results);
  let assemblyFormat = [{
    $text $constraints `pack` $pack (`pure` $pure^)? ` ` `(` $inputs `)` attr-dict
    `:` functional-type($inputs, $results)
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Debugging
//===----------------------------------------------------------------------===//

def Tile_PrintOp : Tile_Op<"print", [MemoryEffects<[MemWrite]>]> {
  let summary = "Writes to standard output, once for the block";
  let description = [{
    `format` is C's, with a conversion for each argument: one with `ll` for an
    i64, and one of a float for an f64. With `unfinished`, the next print
    continues this one, and a target may keep other blocks from coming between.

    ```mlir
    tile.print "at %lld\n" (%at : i64)
    ```
  }];
  let arguments = (ins StrAttr:$format, Variadic<AnyTypeOf<[I64, F64]>>:$arguments,
                       UnitAttr:$unfinished);
  let assemblyFormat = [{
    $format (`(` $arguments^ `:` type($arguments) `)`)?
    (`unfinished` $unfinished^)? attr-dict
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// What one call of CUDA's printf takes.
    static constexpr unsigned maxArguments = 32;
  }];
}

def Tile_FailOp : Tile_Op<"fail", [MemoryEffects<[MemWrite]>]> {
  let summary = "Ends the launch with an error";
  let description = [{
    Prints `message` as a line first, on a target that can print. With `terse` a
    GPU only traps, since a kernel that can print is slower even if it never
    does.
  }];
  let arguments = (ins StrAttr:$message, UnitAttr:$terse);
  let assemblyFormat = "$message (`terse` $terse^)? attr-dict";
}

def Tile_ProbeOp : Tile_Op<"probe", [MemoryEffects<[MemWrite]>]> {
  let summary = "Shows values to the sanitizer, which may end the launch";
  let description = [{
    The tiles among `values` have one shape, and are shown an element at a time
    with the scalars and arrays. Outside the sanitizer it does nothing.
  }];
  let arguments = (ins I32Attr:$site,
                       Variadic<AnyTypeOf<[Tile_Value, Tile_ArrayType]>>:$values);
  let assemblyFormat = "$site (`(` $values^ `:` type($values) `)`)? attr-dict";
  let hasVerifier = 1;
}

#endif // TILEC_DIALECT_TILE_OPS_TD
