#ifndef TILEC_DIALECT_TILE_ENUMS_TD
#define TILEC_DIALECT_TILE_ENUMS_TD

include "mlir/IR/EnumAttr.td"

let cppNamespace = "::tilec::tile" in {

def Tile_AtomicKind : I32EnumAttr<"AtomicKind", "what an atomic access does", [
  I32EnumAttrCase<"Load", 0, "load">,
  I32EnumAttrCase<"Store", 1, "store">,
  I32EnumAttrCase<"Exchange", 2, "exchange">,
  I32EnumAttrCase<"CompareExchange", 3, "compare_exchange">,
  I32EnumAttrCase<"Add", 4, "add">,
  I32EnumAttrCase<"MinSigned", 5, "minsi">,
  I32EnumAttrCase<"MaxSigned", 6, "maxsi">,
  I32EnumAttrCase<"MinUnsigned", 7, "minui">,
  I32EnumAttrCase<"MaxUnsigned", 8, "maxui">,
  I32EnumAttrCase<"And", 9, "and">,
  I32EnumAttrCase<"Or", 10, "or">,
  I32EnumAttrCase<"Xor", 11, "xor">
]>;

def Tile_MemoryOrder : I32EnumAttr<"MemoryOrder", "what an atomic access orders", [
  I32EnumAttrCase<"Relaxed", 0, "relaxed">,
  I32EnumAttrCase<"Acquire", 1, "acquire">,
  I32EnumAttrCase<"Release", 2, "release">,
  I32EnumAttrCase<"AcquireRelease", 3, "acq_rel">
]>;

def Tile_MemoryScope : I32EnumAttr<"MemoryScope", "who sees an access as atomic", [
  I32EnumAttrCase<"Block", 0, "block">,
  I32EnumAttrCase<"Device", 1, "device">,
  I32EnumAttrCase<"System", 2, "system">
]>;

}

#endif // TILEC_DIALECT_TILE_ENUMS_TD
