#ifndef TILEC_DIALECT_TILE_TYPES_TD
#define TILEC_DIALECT_TILE_TYPES_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::tilec::tile";
  let summary = "Kernels over tiles, for no target in particular";
  let description = [{
    A kernel runs once for each block of a grid. It moves *tiles* between
    *arrays* and computes on them.

    A tile is a ranked tensor whose extents are powers of two; a scalar is a
    plain integer or float. Elementwise work and control flow are upstream's
    `arith`, `math` and `scf`, so this dialect has only what those lack.
    Integers are signless, and `i1` takes a byte in memory.

    Accesses name an array and coordinates, never an address, because bounds
    checks, vector widths and bulk copies are all derived from that structure.
    Within a block, accesses to one array keep program order.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
    "::mlir::scf::SCFDialect"
  ];
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
}

def Tile_ArrayType : TypeDef<Tile_Dialect, "Array"> {
  let mnemonic = "array";
  let summary = "A strided array in global memory, with what is known of it";
  let description = [{
    Lists the extents, then the strides in elements. Each is `?`, `?*N` for a
    multiple of N, or an exact value.

    ```mlir
    !tile.array<f16, [?, ?*8], [?*8, 1], align = 16>
    ```

    `align` divides the address, in bytes. `index` is the width of extents and
    strides. Two arrays may overlap only if their `aliases` share a bit, and
    two elements of one array only if it has `selfOverlap`.
  }];
  let parameters = (ins
    "::mlir::Type":$elementType,
    ArrayRefParameter<"Quantity">:$extents,
    ArrayRefParameter<"Quantity">:$strides,
    DefaultValuedParameter<"unsigned", "1">:$align,
    DefaultValuedParameter<"unsigned", "32">:$index,
    DefaultValuedParameter<"uint64_t", "0">:$aliases,
    DefaultValuedParameter<"bool", "false">:$selfOverlap
  );
  let assemblyFormat = [{
    `<` $elementType `,` custom<Quantities>($extents) `,`
    custom<Quantities>($strides)
    (`,` struct($align, $index, $aliases, $selfOverlap)^)? `>`
  }];
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    unsigned getRank() const { return getExtents().size(); }
    ::mlir::IntegerType getIndexType() const {
      return ::mlir::IntegerType::get(getContext(), getIndex());
    }
  }];
}

def Tile_Scalar : AnyTypeOf<[AnySignlessInteger, AnyFloat], "scalar">;

class Tile_TileOf<list<Type> elements> : ConfinedType<
    StaticShapeTensorOf<elements>,
    [CPred<"::tilec::tile::isTileShape(::llvm::cast<::mlir::ShapedType>($_self).getShape())">],
    "tile with power-of-two extents", "::mlir::RankedTensorType">;
def Tile_Tile : Tile_TileOf<[Tile_Scalar]>;

def Tile_Index : AnyTypeOf<[I32, I64], "32-bit or 64-bit integer">;
def Tile_Indices : AnyTypeOf<[Tile_Index, Tile_TileOf<[Tile_Index]>],
                             "index or tile of indices">;
def Tile_Value : AnyTypeOf<[Tile_Scalar, Tile_Tile], "scalar or tile">;

#endif // TILEC_DIALECT_TILE_TYPES_TD
