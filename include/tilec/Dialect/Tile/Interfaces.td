#ifndef TILEC_DIALECT_TILE_INTERFACES_TD
#define TILEC_DIALECT_TILE_INTERFACES_TD

include "mlir/IR/Interfaces.td"

def Tile_AccessOpInterface : OpInterface<"AccessOpInterface"> {
  let cppNamespace = "::tilec::tile";
  let description = [{
    Moves a tile between an array and the kernel: a load, store, gather, scatter
    or atomic. Its effects say in which direction.
  }];
  let methods = [
    InterfaceMethod<"The array.", "::mlir::TypedValue<ArrayType>", "getArray">,
    InterfaceMethod<"One for each axis of the array.",
                    "::mlir::OperandRange", "getIndices">,
    InterfaceMethod<"The same.", "::mlir::MutableOperandRange", "getIndicesMutable">,
    InterfaceMethod<"The result, or else the tile that is written.",
                    "::mlir::Value", "getMovedTile", (ins), [{
      return $_op->getNumResults() ? $_op->getResult(0) : $_op->getOperand(0);
    }]>,
    InterfaceMethod<"Whether each element has coordinates of its own.",
                    "bool", "isScattered", (ins), [{
      return requires(ConcreteOp each) { each.getMask(); };
    }]>,
    InterfaceMethod<"The mask, or null.", "::mlir::Value", "getMaskOrNull", (ins), [{
      if constexpr (requires(ConcreteOp each) { each.getMask(); })
        return $_op.getMask();
      return {};
    }]>,
    InterfaceMethod<"Whether elements outside the array are left alone.",
                    "bool", "checksBounds", (ins), [{
      if constexpr (requires(ConcreteOp each) { each.getUnchecked(); })
        return !$_op.getUnchecked();
      return true;
    }]>,
    InterfaceMethod<"Whether indices count elements, and not whole tiles.",
                    "bool", "countsElements", (ins), [{
      if constexpr (requires(ConcreteOp each) { each.getInElements(); })
        return $_op.getInElements();
      return true;
    }]>
  ];
}

#endif // TILEC_DIALECT_TILE_INTERFACES_TD
