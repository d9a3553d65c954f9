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

def TileGPU_ScalesAttr : AttrDef<TileGPU_Dialect, "Scales"> {
  let mnemonic = "scales";
  let summary = "The block scales that one matrix instruction takes";
  let description = [{
    It has `count` for each row and each column. The layouts are those of
    `m x count` and `count x n` tiles, unless they are in tensor memory.
  }];
  let parameters = (ins "::mlir::Type":$type, "int64_t":$count,
                        OptionalParameter<"LayoutAttr">:$lhs,
                        OptionalParameter<"LayoutAttr">:$rhs);
  let assemblyFormat = "`<` struct(params) `>`";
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

    One that is `inTensorMemory`, as `tcgen05.mma` is, has its accumulator
    there, and its left operand too if that is not in shared memory.
  }];
  let parameters = (ins
    "::mlir::StringAttr":$name,
    "::mlir::Type":$lhsType, "::mlir::Type":$rhsType, "::mlir::Type":$accType,
    "int64_t":$m, "int64_t":$n, "int64_t":$k,
    "LayoutAttr":$lhs, "LayoutAttr":$rhs, "LayoutAttr":$acc,
    DefaultValuedParameter<"bool", "false">:$hasShortSums,
    DefaultValuedParameter<"bool", "false">:$inTensorMemory,
    OptionalParameter<"ScalesAttr">:$scales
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
    I32BitEnumCaseBit<"VectorAdd", 4, "vector_red">,
    I32BitEnumCaseBit<"WarpRoles", 5, "warp_roles">,
    I32BitEnumCaseBit<"Clusters", 6, "clusters">,
    I32BitEnumCaseBit<"PairedFloats", 7, "f32x2">]> {
  let cppNamespace = "::tilec::tilegpu";
}

def TileGPU_FeatureAttr : EnumAttr<TileGPU_Dialect, TileGPU_Feature, "features"> {
  let assemblyFormat = "`<` $value `>`";
}

def TileGPU_Role : I32BitEnum<"Role", "the work of some warps", [
    I32BitEnumCaseNone<"None", "none">,
    I32BitEnumCaseBit<"Consumer", 0, "consumer">,
    I32BitEnumCaseBit<"Loader", 1, "loader">,
    I32BitEnumCaseBit<"Issuer", 2, "issuer">,
    I32BitEnumCaseBit<"LateIssuer", 3, "late_issuer">,
    I32BitEnumCaseBit<"Copier", 4, "copier">]> {
  let cppNamespace = "::tilec::tilegpu";
}

def TileGPU_RoleAttr : EnumAttr<TileGPU_Dialect, TileGPU_Role, "role"> {
  let summary = "Who runs an operation";
  let description = [{
    | Role | Threads | Work |
    |---|---|---|
    | `consumer` | The kernel's `num_warps` | All but the following |
    | `loader` | One | TMA loads |
    | `issuer` | One | `tcgen05.mma` that can run ahead of the consumers |
    | `late_issuer` | One | `tcgen05.mma` that waits for them in each iteration |
    | `copier` | Four warps | `cp.async` |
  }];
  let assemblyFormat = "`<` $value `>`";
}

def TileGPU_Arrival : I32Enum<"Arrival", "what an arrival waits for", [
    I32EnumCase<"Threads", 0, "threads">,
    I32EnumCase<"Copies", 1, "copies">,
    I32EnumCase<"Products", 2, "products">]> {
  let cppNamespace = "::tilec::tilegpu";
}

def TileGPU_ArrivalAttr : EnumAttr<TileGPU_Dialect, TileGPU_Arrival, "arrival">;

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
  let summary = "A tile in shared memory, or in Blackwell's tensor memory";
  let description = [{
    `offsets` maps an element's row-major index to its offset in elements.

    ```mlir
    !tilegpu.shared<tensor<2x4xf32>, [1, 2, 5]>
    !tilegpu.shared<tensor<128x2xf32>, [1, 0, 0, 0, 0, 0, 0, 0], inTensorMemory = true>
    ```

    In tensor memory, offsets and sizes are along one of its 128 lanes. A thread
    reaches one lane, so the layouts that can be read and written say which.
  }];
  let parameters = (ins "::mlir::RankedTensorType":$tile, TileGPU_LinearMap:$offsets,
                        DefaultValuedParameter<"bool", "false">:$inTensorMemory);
  let builders = [TypeBuilder<(ins "::mlir::RankedTensorType":$tile, "const LinearMap &":$offsets), [{
    return $_get($_ctxt, tile, offsets, false);
  }]>];
  let assemblyFormat = "`<` $tile `,` $offsets (`,` struct($inTensorMemory)^)? `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    uint64_t getBytes() const;
  }];
}

#endif // TILEC_DIALECT_TILEGPU_TYPES_TD
