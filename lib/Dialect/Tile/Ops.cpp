// The syntax and the verifiers of the tile dialect.

#include "tilec/Dialect/Tile/Ops.h"

#include "tilec/Support/Printf.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Interfaces/FunctionImplementation.h"

using namespace mlir;
using namespace tilec::tile;

#include "tilec/Dialect/Tile/Enums.cpp.inc"
#include "tilec/Dialect/Tile/Interfaces.cpp.inc"

/// `[i32, i32]`, which is empty for an array of rank 0.
static ParseResult parseIndexTypes(OpAsmParser &parser,
                                   SmallVectorImpl<Type> &types) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parser.parseType(types.emplace_back());
  });
}

static void printIndexTypes(OpAsmPrinter &printer, Operation *,
                            TypeRange types) {
  printer << '[' << types << ']';
}

#define GET_OP_CLASSES
#include "tilec/Dialect/Tile/Ops.cpp.inc"

void KernelOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                     TypeRange parameters) {
  state.addAttribute(getSymNameAttrName(state.name),
                     builder.getStringAttr(name));
  state.addAttribute(getFunctionTypeAttrName(state.name),
                     TypeAttr::get(builder.getFunctionType(parameters, {})));
  state.addRegion()->emplaceBlock().addArguments(
      parameters, SmallVector<Location>(parameters.size(), state.location));
}

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  auto getType = [](Builder &builder, ArrayRef<Type> parameters,
                    ArrayRef<Type> results,
                    function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(parameters, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false,
      getFunctionTypeAttrName(state.name), getType,
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
}

void KernelOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

LogicalResult KernelOp::verify() {
  if (getFunctionType().getNumResults() != 0)
    return emitOpError("cannot have results");
  for (Type type : getArgumentTypes())
    if (!isa<ArrayType>(type) && !type.isSignlessIntOrFloat())
      return emitOpError("takes arrays and scalars, not ") << type;
  for (auto [number, type] : llvm::enumerate(getArgumentTypes()))
    if (Attribute given = getArgAttr(number, divisorName)) {
      auto divisor = dyn_cast<IntegerAttr>(given);
      if (!type.isInteger() || !divisor || !divisor.getType().isInteger(64) ||
          divisor.getInt() <= 0 || !divisor.getValue().isPowerOf2())
        return emitOpError("takes a divisor only for an integer, and as a "
                           "power of two of type i64");
    }
  for (auto [number, type] : llvm::enumerate(getArgumentTypes()))
    if (getArgAttr(number, smallName) && !isa<ArrayType>(type))
      return emitOpError("takes 'tile.small' only for an array");
  return success();
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

static LogicalResult verifyAxis(Operation *op, ArrayType array, unsigned axis) {
  if (axis >= array.getRank())
    return op->emitOpError("has no axis ") << axis << " in " << array;
  return success();
}

LogicalResult ExtentOp::verify() {
  return verifyAxis(*this, getArray().getType(), getAxis());
}

LogicalResult StrideOp::verify() {
  return verifyAxis(*this, getArray().getType(), getAxis());
}

LogicalResult SubarrayOp::verify() {
  ArrayType source = getSource().getType(), type = getType();
  if (source.getAliases() & ~type.getAliases())
    return emitOpError("cannot turn ") << source << " into " << type;
  for (OperandRange axes : {getExtents(), getStrides()})
    if (llvm::count(axes.getTypes(), type.getIndexType()) != type.getRank() ||
        axes.size() != type.getRank())
      return emitOpError("needs ")
             << type.getRank() << " extents and strides of "
             << type.getIndexType();
  return success();
}

LogicalResult FromAddressOp::verify() {
  if (getType().getRank() != 0)
    return emitOpError("gives an array of rank 0, not ") << getType();
  return success();
}

static LogicalResult verifyAccess(Operation *op, ArrayType array,
                                  ValueRange indices, RankedTensorType tile) {
  if (indices.size() != array.getRank())
    return op->emitOpError("has ")
           << indices.size() << " indices for an array of rank "
           << array.getRank();
  if (tile.getElementType() != array.getElementType())
    return op->emitOpError("moves ")
           << tile.getElementType() << " but the array holds "
           << array.getElementType();
  return success();
}

static LogicalResult verifyTileAccess(Operation *op, ArrayType array,
                                      ValueRange indices,
                                      RankedTensorType tile) {
  if (tile.getRank() != array.getRank())
    return op->emitOpError("has a tile of rank ")
           << tile.getRank() << " for an array of rank " << array.getRank();
  return verifyAccess(op, array, indices, tile);
}

static LogicalResult verifyElementAccess(Operation *op, ArrayType array,
                                         ValueRange indices,
                                         RankedTensorType tile) {
  for (Type type : op->getOperandTypes())
    if (auto other = dyn_cast<RankedTensorType>(type);
        other && other.getShape() != tile.getShape())
      return op->emitOpError("mixes the shapes of ")
             << other << " and " << tile;
  return verifyAccess(op, array, indices, tile);
}

static LogicalResult verifyPadding(Operation *op, Type padding, Type tile) {
  if (padding != getElementTypeOrSelf(tile))
    return op->emitOpError("pads ") << tile << " with " << padding;
  return success();
}

LogicalResult LoadOp::verify() {
  if (TypedAttr padding = getPaddingAttr()) {
    if (!isa<IntegerAttr, FloatAttr>(padding))
      return emitOpError("pads with ") << padding << ", which is not a number";
    if (failed(verifyPadding(*this, padding.getType(), getType())))
      return failure();
  }
  return verifyTileAccess(*this, getArray().getType(), getIndices(), getType());
}

LogicalResult StoreOp::verify() {
  return verifyTileAccess(*this, getArray().getType(), getIndices(),
                          getValue().getType());
}

LogicalResult GatherOp::verify() {
  if (failed(
          verifyPadding(*this, getElementTypeOrSelf(getPadding()), getType())))
    return failure();
  return verifyElementAccess(*this, getArray().getType(), getIndices(),
                             getType());
}

LogicalResult ScatterOp::verify() {
  return verifyElementAccess(*this, getArray().getType(), getIndices(),
                             getValue().getType());
}

bool AtomicOp::supports(AtomicKind kind, Type element) {
  bool isInteger = element.isInteger(32) || element.isInteger(64);
  bool isWord = isInteger || element.isF32() || element.isF64();
  switch (kind) {
  case AtomicKind::Load:
  case AtomicKind::Store:
    return true;
  case AtomicKind::Add:
    return isWord || element.isF16() || element.isBF16();
  case AtomicKind::Exchange:
  case AtomicKind::CompareExchange:
    return isWord || element.getIntOrFloatBitWidth() == 16;
  default:
    return isInteger;
  }
}

LogicalResult AtomicOp::verify() {
  if (!supports(getKind(), getType().getElementType()))
    return emitOpError("has no '") << stringifyEnum(getKind()) << "' for "
                                   << getType().getElementType();
  if ((getKind() == AtomicKind::CompareExchange) != bool(getExpected()) ||
      (getExpected() && getExpected().getType() != getType()))
    return emitOpError("needs an expected value of the result's type for "
                       "'compare_exchange', and none otherwise");
  return verifyElementAccess(*this, getArray().getType(), getIndices(),
                             getType());
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

LogicalResult IotaOp::verify() {
  if (getType().getRank() != 1)
    return emitOpError("has rank 1, not ") << getType().getRank();
  return success();
}

LogicalResult ItemOp::verify() {
  if (int64_t count = getSource().getType().getNumElements(); count != 1)
    return emitOpError("needs one element, not ") << count;
  return success();
}

static LogicalResult verifyView(Operation *op, bool isValid) {
  if (!isValid)
    return op->emitOpError("cannot turn ")
           << op->getOperand(0).getType() << " into "
           << op->getResult(0).getType();
  return success();
}

LogicalResult BroadcastOp::verify() {
  return verifyView(*this, llvm::equal(getSource().getType().getShape(),
                                       getType().getShape(),
                                       [](int64_t from, int64_t to) {
                                         return from == 1 || from == to;
                                       }));
}

LogicalResult ReshapeOp::verify() {
  return verifyView(*this, getSource().getType().getNumElements() ==
                               getType().getNumElements());
}

LogicalResult PermuteOp::verify() {
  ArrayRef<int64_t> shape = getSource().getType().getShape();
  if (getAxes().size() != shape.size() || !isPermutationVector(getAxes()))
    return emitOpError("needs a permutation of ") << shape.size() << " axes";
  return verifyView(*this, llvm::equal(applyPermutation(shape, getAxes()),
                                       getType().getShape()));
}

LogicalResult ExtractOp::verify() {
  SmallVector<int64_t> shape(getSource().getType().getShape());
  if (getAxis() >= shape.size())
    return emitOpError("needs an axis below ") << shape.size();
  shape[getAxis()] = 1;
  return verifyView(*this, llvm::equal(shape, getType().getShape()));
}

//===----------------------------------------------------------------------===//
// Reductions and products
//===----------------------------------------------------------------------===//

/// Checks that `op` has a result of `shape` for each operand, and a region that
/// combines their elements.
static LogicalResult verifyCombining(Operation *op, ArrayRef<int64_t> shape) {
  if (op->getNumOperands() != op->getNumResults())
    return op->emitOpError("needs one result for each source");
  SmallVector<Type> elements;
  for (auto [source, result] : llvm::zip(op->getOperands(), op->getResults())) {
    elements.push_back(getElementTypeOrSelf(source));
    auto type = cast<ShapedType>(result.getType());
    if (type.getShape() != shape || type.getElementType() != elements.back())
      return op->emitOpError("cannot turn ")
             << source.getType() << " into " << type;
  }

  Block &body = op->getRegion(0).front();
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || !llvm::equal(yield.getOperandTypes(), elements) ||
      !llvm::equal(body.getArgumentTypes(),
                   llvm::concat<Type>(elements, elements)))
    return op->emitOpError("needs a combiner from twice (")
           << elements << ") to the same once";
  for (Operation &step : body.without_terminator())
    if ((!step.hasTrait<OpTrait::Elementwise>() &&
         !step.hasTrait<OpTrait::ConstantLike>()) ||
        llvm::any_of(step.getResultTypes(), llvm::IsaPred<ShapedType>))
      return step.emitOpError("cannot be part of a combiner");
  return success();
}

LogicalResult ReduceOp::verifyRegions() {
  SmallVector<int64_t> shape(
      cast<ShapedType>(getSources().front().getType()).getShape());
  int64_t previous = -1;
  for (int64_t axis : getAxes()) {
    if (axis <= previous || axis >= std::ssize(shape))
      return emitOpError("needs ascending axes below ") << shape.size();
    shape[axis] = 1;
    previous = axis;
  }
  return verifyCombining(*this, shape);
}

LogicalResult ScanOp::verifyRegions() {
  auto source = cast<ShapedType>(getSources().front().getType());
  if (getAxis() >= source.getRank())
    return emitOpError("needs an axis below ") << source.getRank();
  if (!llvm::equal(getIdentities(), getSources(), [](Attribute x, Value tile) {
        return isa<IntegerAttr, FloatAttr>(x) &&
               cast<TypedAttr>(x).getType() == getElementTypeOrSelf(tile);
      }))
    return emitOpError("needs an identity of each source's element type");
  return verifyCombining(*this, source.getShape());
}

static bool canAccumulate(Type operand, Type acc) {
  if (operand.isInteger(8))
    return acc.isInteger(32);
  if (isa<Float16Type, Float8E4M3FNType, Float8E5M2Type, Float8E4M3FNUZType,
          Float8E5M2FNUZType>(operand))
    return acc.isF16() || acc.isF32();
  if (operand.isF64())
    return acc.isF64();
  return isa<BFloat16Type, FloatTF32Type, Float32Type>(operand) && acc.isF32();
}

LogicalResult MmaOp::verify() {
  RankedTensorType lhs = getLhs().getType(), rhs = getRhs().getType();
  RankedTensorType acc = getAcc().getType();
  if (lhs.getRank() != 2 || rhs.getRank() != 2 || acc.getRank() != 2 ||
      lhs.getDimSize(1) != rhs.getDimSize(0) ||
      lhs.getDimSize(0) != acc.getDimSize(0) ||
      rhs.getDimSize(1) << getPaired() != acc.getDimSize(1) ||
      lhs.getElementType() != rhs.getElementType() ||
      (getScales().empty()
           ? !canAccumulate(lhs.getElementType(), acc.getElementType())
           : getElementBytes(lhs) != 1 || !acc.getElementType().isF32()))
    return emitOpError("cannot multiply ")
           << lhs << " by " << rhs << " into " << acc;
  if (getScales().empty())
    return success();
  auto scales = cast<RankedTensorType>(getScales()[0].getType());
  int64_t blocks = scales.getNumElements() / acc.getDimSize(0);
  if (getScales().size() != 2 ||
      scales != scales.clone({acc.getDimSize(0), blocks}) ||
      getScales()[1].getType() != scales.clone({blocks, acc.getDimSize(1)}))
    return emitOpError(
        "needs equally many scales for each row and each column");
  return success();
}

//===----------------------------------------------------------------------===//
// Assembly
//===----------------------------------------------------------------------===//

LogicalResult InlinePTXOp::verify() {
  SmallVector<Type> types(getResultTypes());
  if (types.empty())
    return emitOpError("needs a result");
  llvm::append_range(types,
                     llvm::make_filter_range(getOperandTypes(),
                                             llvm::IsaPred<RankedTensorType>));
  if (failed(verifyCompatibleShapes(types)))
    return emitOpError("needs its tiles and all its results to have one shape");
  return success();
}

void InlinePTXOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

//===----------------------------------------------------------------------===//
// Debugging
//===----------------------------------------------------------------------===//

LogicalResult ProbeOp::verify() {
  SmallVector<Type> tiles = llvm::filter_to_vector(
      getOperandTypes(), llvm::IsaPred<RankedTensorType>);
  if (failed(verifyCompatibleShapes(tiles)))
    return emitOpError("takes tiles of one shape");
  return success();
}

LogicalResult PrintOp::verify() {
  tilec::Result<tilec::PrintfFormat> format = tilec::parsePrintf(getFormat());
  if (!format)
    return emitOpError() << format.error().message;
  if (getArguments().size() > maxArguments)
    return emitOpError("takes at most ") << maxArguments << " arguments";
  if (!llvm::equal(format->conversions, getArguments().getTypes(),
                   [](const tilec::PrintfConversion &conversion, Type type) {
                     return conversion.isWide &&
                            conversion.isFloat() == type.isF64();
                   }))
    return emitOpError("has a format that does not match its arguments");
  return success();
}
