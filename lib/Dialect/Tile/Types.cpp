#include "tilec/Dialect/Tile/FloatOps.h"
#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilec::tile;

bool tilec::tile::isTileShape(ArrayRef<int64_t> shape) {
  int64_t elements = 1;
  for (int64_t extent : shape) {
    if (!llvm::isPowerOf2_64(extent) || extent < 0 ||
        extent > maxTileElements / elements)
      return false;
    elements *= extent;
  }
  return !shape.empty();
}

unsigned tilec::tile::getElementBytes(Type type) {
  // tf32 has 19 bits, and is held as an f32.
  unsigned bits = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  return llvm::bit_ceil(llvm::divideCeil(bits, 8));
}

static ParseResult parseQuantities(AsmParser &parser,
                                   SmallVectorImpl<Quantity> &quantities) {
  return parser.parseCommaSeparatedList(
      AsmParser::Delimiter::Square, [&]() -> ParseResult {
        Quantity &quantity = quantities.emplace_back();
        quantity.isExact = failed(parser.parseOptionalQuestion());
        if (quantity.isExact || succeeded(parser.parseOptionalStar()))
          return parser.parseInteger(quantity.value);
        return success();
      });
}

static void printQuantities(AsmPrinter &printer,
                            ArrayRef<Quantity> quantities) {
  printer << '[';
  llvm::interleaveComma(quantities, printer, [&](Quantity quantity) {
    if (quantity.isExact)
      printer << quantity.value;
    else if (quantity.value == 1)
      printer << '?';
    else
      printer << "?*" << quantity.value;
  });
  printer << ']';
}

LogicalResult ArrayType::verify(function_ref<InFlightDiagnostic()> emitError,
                                Type elementType, ArrayRef<Quantity> extents,
                                ArrayRef<Quantity> strides, unsigned align,
                                unsigned index, uint64_t, bool) {
  if (!elementType.isSignlessIntOrFloat())
    return emitError() << "an array cannot hold " << elementType;
  if (extents.size() != strides.size())
    return emitError() << "an array has " << extents.size() << " extents but "
                       << strides.size() << " strides";
  if (!llvm::isPowerOf2_32(align))
    return emitError() << "alignment " << align << " is not a power of two";
  if (index != 32 && index != 64)
    return emitError() << "index width " << index << " is neither 32 nor 64";
  for (Quantity quantity : llvm::concat<const Quantity>(extents, strides)) {
    if (!quantity.isExact && quantity.value <= 0)
      return emitError() << "divisor " << quantity.value << " is not positive";
    if (!llvm::isIntN(index, quantity.value))
      return emitError() << quantity.value << " does not fit the index width";
  }
  return success();
}

#include "tilec/Dialect/Tile/Dialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "tilec/Dialect/Tile/Types.cpp.inc"

void TileDialect::initialize() {
  addTypes<ArrayType>();
  addOperations<
#define GET_OP_LIST
#include "tilec/Dialect/Tile/Ops.cpp.inc"
      >();
  addOperations<ConvertOp, RoundedOp>();
}

Operation *TileDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  return arith::ConstantOp::materialize(builder, value, type, loc);
}
