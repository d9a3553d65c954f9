// The types, attributes and operations of the tilegpu dialect.

#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

static FailureOr<LinearMap> parseLinearMap(AsmParser &parser) {
  LinearMap map;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parser.parseInteger(map.columns.emplace_back());
      }))
    return failure();
  return map;
}

static void printLinearMap(AsmPrinter &printer, const LinearMap &map) {
  printer << '[';
  llvm::interleaveComma(map.columns, printer);
  printer << ']';
}

#include "tilec/Dialect/TileGPU/Dialect.cpp.inc"
#include "tilec/Dialect/TileGPU/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tilec/Dialect/TileGPU/Attrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "tilec/Dialect/TileGPU/Types.cpp.inc"
#define GET_OP_CLASSES
#include "tilec/Dialect/TileGPU/Ops.cpp.inc"

namespace {
/// Prints the long attributes and types once, at the top.
struct Aliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &name) const override {
    return TypeSwitch<Attribute, AliasResult>(attr)
        .Case<LayoutAttr, InstructionAttr, TargetAttr>([&](auto known) {
          name << known.getMnemonic();
          return AliasResult::FinalAlias;
        })
        .Default(AliasResult::NoAlias);
  }

  AliasResult getAlias(Type type, raw_ostream &name) const override {
    if (!isa<SharedType>(type))
      return AliasResult::NoAlias;
    name << SharedType::getMnemonic();
    return AliasResult::FinalAlias;
  }
};
} // namespace

void TileGPUDialect::initialize() {
  addAttributes<ArrivalAttr, FeatureAttr, InstructionAttr, LayoutAttr, RoleAttr,
                ScalesAttr, TargetAttr>();
  addTypes<SharedType>();
  addOperations<
#define GET_OP_LIST
#include "tilec/Dialect/TileGPU/Ops.cpp.inc"
      >();
  addInterfaces<Aliases>();
}

bool tilegpu::hasValidLayout(Type type) {
  auto tile = cast<RankedTensorType>(type);
  auto layout = dyn_cast_if_present<LayoutAttr>(tile.getEncoding());
  return layout && layout.getValue().isValid(tile.getNumElements());
}

LogicalResult SharedType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 RankedTensorType tile, LinearMap offsets,
                                 bool) {
  if (!tile::isTileShape(tile.getShape()) || tile.getEncoding() ||
      offsets.size() != llvm::Log2_64(tile.getNumElements()))
    return emitError() << offsets.size() << " columns do not lay out " << tile;
  unsigned rank = offsets.without(0).size();
  if (offsets.getRank() != rank || offsets.getSupport() + 1 != 1U << rank)
    return emitError() << "offsets overlap or leave gaps";
  return success();
}

uint64_t SharedType::getBytes() const {
  return (getOffsets().getSupport() + 1ULL) * tile::getElementBytes(getTile());
}

bool ConvertOp::crossesThreads() {
  return !isSameAcrossThreads(getLayout(getSource()), getLayout(getResult()));
}

ProductShape MmaOp::getShape() {
  return {getType().getDimSize(0), getType().getDimSize(1),
          getTileType(getLhs()).getDimSize(1)};
}

void WriteOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  AllocOp buffer = getAllocation(getTarget());
  Timing timing =
      buffer && llvm::any_of(buffer->getUsers(), llvm::IsaPred<WaitOp>)
          ? Timing::Start
          : Timing::Whole;
  effects.emplace_back(MemoryEffects::Write::get(), &getTargetMutable(),
                       int(timing),
                       /*effectOnFullRegion=*/true, SharedMemory::get());
}
