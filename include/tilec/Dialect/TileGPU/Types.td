#ifndef TILEC_DIALECT_TILEGPU_TYPES_TD
#define TILEC_DIALECT_TILEGPU_TYPES_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def TileGPU_Dialect : Dialect {
  let name = "tilegpu";
  let cppNamespace = "::tilec::tilegpu";
  let summary = "Tiles spread over a GPU's threads and shared memory";
  let description = [{
    Extends the `tile` dialect, whose operations stay. Every tensor has a
    `#tilegpu.layout`, and operands have the layouts that let an operation run
    with no exchange between warps. What exchanges there are is explicit.

    Every thread of a block holds every scalar, so control flow is uniform.
  }];
  let dependentDialects = ["::tilec::tile::TileDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

def TileGPU_LinearMap : AttrOrTypeParameter<"::tilec::LinearMap", "linear map"> {
  let cppAccessorType = "const ::tilec::LinearMap &";
  let parser = "parseLinearMap($_parser)";
  let printer = "printLinearMap($_printer, $_self)";
}

def TileGPU_LayoutAttr : AttrDef<TileGPU_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "Which element of a tile is in each register of each thread";
  let description = [{ See `RegisterLayout`. }];
  let parameters = (ins TileGPU_LinearMap:$registers, TileGPU_LinearMap:$lanes,
                        TileGPU_LinearMap:$warps);
  let assemblyFormat = "`<` struct(params) `>`";
  let builders = [AttrBuilder<(ins "const RegisterLayout &":$layout), [{
    return $_get($_ctxt, layout.registers, layout.lanes, layout.warps);
  }]>];
  let extraClassDeclaration = [{
    RegisterLayout getValue() const {
      return {getRegisters(), getLanes(), getWarps()};
    }
  }];
}

def TileGPU_InstructionAttr : AttrDef<TileGPU_Dialect, "Instruction"> {
  let mnemonic = "instruction";
  let summary = "A matrix instruction of one warp, or of a group of warps";
  let description = [{
    The layouts are those of row-major `m x k`, `k x n` and `m x n` tiles, with
    registers in the order in which the instruction takes them. `name` means
    something to the target's emitter alone. Integer operands have signed or
    unsigned types.

    If the accumulator's layout has warps, the instruction is asynchronous, as
    `wgmma` is. It then reads its right operand, and its left one if that is not
    in registers, from `Panels` in shared memory, and `n` may be any multiple up
    to 256. With `hasShortSums` it keeps fewer bits of a sum than `accType` has.
  }];
  let parameters = (ins
    "::mlir::StringAttr":$name,
    "::mlir::Type":$lhsType, "::mlir::Type":$rhsType, "::mlir::Type":$accType,
    "int64_t":$m, "int64_t":$n, "int64_t":$k,
    "LayoutAttr":$lhs, "LayoutAttr":$rhs, "LayoutAttr":$acc,
    DefaultValuedParameter<"bool", "false">:$hasShortSums
  );
  let assemblyFormat = "`<` struct(params) `>`";
  let extraClassDeclaration = [{
    unsigned getWarpBits() const { return getAcc().getWarps().size(); }
    bool isAsync() const { return getWarpBits() != 0; }
  }];
}

def TileGPU_Feature : I32BitEnum<"Feature", "a kind of instruction", [
    I32BitEnumCaseNone<"None", "none">,
    I32BitEnumCaseBit<"AsyncCopy", 0, "cp_async">,
    I32BitEnumCaseBit<"TMA", 1, "tma">,
    I32BitEnumCaseBit<"LoadMatrix", 2, "ldmatrix">,
    I32BitEnumCaseBit<"StoreMatrix", 3, "stmatrix">,
    I32BitEnumCaseBit<"VectorAdd", 4, "vector_red">]> {
  let cppNamespace = "::tilec::tilegpu";
}

def TileGPU_FeatureAttr : EnumAttr<TileGPU_Dialect, TileGPU_Feature, "features"> {
  let assemblyFormat = "`<` $value `>`";
}

def TileGPU_TargetAttr : AttrDef<TileGPU_Dialect, "Target"> {
  let mnemonic = "target";
  let summary = "All that the passes know of a GPU";
  let description = [{
    Sits on the kernel as `tilegpu.target`, so that any stage can be replayed
    from its IR alone.

    | Parameter | Meaning |
    |---|---|
    | `blockShared`, `unitShared` | Bytes of shared memory, for one block and for one multiprocessor |
    | `threadRegisters`, `unitRegisters` | Registers of 32 bits, for one thread and for one multiprocessor |
    | `features` | Kinds of instruction, beside those that every GPU has |
    | `instructions` | Matrix instructions, in order of preference |
  }];
  let parameters = (ins
    "unsigned":$lanes, "unsigned":$blockShared, "unsigned":$unitShared,
    "unsigned":$threadRegisters, "unsigned":$unitRegisters,
    "FeatureAttr":$features, "::mlir::ArrayAttr":$instructions
  );
  let extraClassDeclaration = [{
    bool has(Feature feature) const {
      return bitEnumContainsAll(getFeatures().getValue(), feature);
    }
  }];
  let assemblyFormat = "`<` struct(params) `>`";
}

def TileGPU_SharedType : TypeDef<TileGPU_Dialect, "Shared"> {
  let mnemonic = "shared";
  let summary = "A tile in shared memory";
  let description = [{
    `offsets` maps an element's row-major index to its offset in elements.

    ```mlir
    !tilegpu.shared<tensor<2x4xf32>, [1, 2, 5]>
    ```
  }];
  let parameters = (ins "::mlir::RankedTensorType":$tile, TileGPU_LinearMap:$offsets);
  let assemblyFormat = "`<` $tile `,` $offsets `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    uint64_t getBytes() const;
  }];
}

#endif // TILEC_DIALECT_TILEGPU_TYPES_TD
