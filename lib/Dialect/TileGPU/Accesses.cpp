// What passes ask about accesses to arrays, and record on them.

#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilec;

constexpr StringLiteral vectorName = "tilegpu.vector";
constexpr StringLiteral runName = "tilegpu.run";
constexpr StringLiteral raggedAxisName = "tilegpu.ragged_axis";

static LinearMap getBits(Operation *op, StringRef name) {
  auto bits = op->getAttrOfType<DenseI32ArrayAttr>(name);
  if (!bits)
    return {};
  return {{bits.asArrayRef().begin(), bits.asArrayRef().end()}};
}

static void setBits(Operation *op, StringRef name, const LinearMap &bits) {
  op->setAttr(
      name, DenseI32ArrayAttr::get(op->getContext(),
                                   llvm::to_vector_of<int32_t>(bits.columns)));
}

LinearMap tilegpu::getVector(Operation *access) {
  return getBits(access, vectorName);
}

void tilegpu::setVector(Operation *access, const LinearMap &vector) {
  setBits(access, vectorName, vector);
}

LinearMap tilegpu::getRun(Operation *access) {
  return getBits(access, getRaggedAxis(access) ? runName : vectorName);
}

void tilegpu::setRun(Operation *access, const LinearMap &run, unsigned axis) {
  setBits(access, runName, run);
  access->setAttr(raggedAxisName,
                  Builder(access).getI32IntegerAttr(int32_t(axis)));
}

std::optional<unsigned> tilegpu::getRaggedAxis(Operation *access) {
  auto axis = access->getAttrOfType<IntegerAttr>(raggedAxisName);
  return axis ? std::optional<unsigned>(axis.getInt()) : std::nullopt;
}

LinearMap tilegpu::getCopyVector(Operation *load, SharedType target) {
  std::vector<Index> global = getRun(load).columns;
  LinearMap shared =
      planSharedAccess({getLayout(load->getResult(0))}, target.getOffsets(),
                       tile::getElementBytes(target.getTile()))
          .row;
  return {{global.begin(), std::ranges::mismatch(global, shared.columns).in1}};
}

bool tilegpu::isReduction(tile::AtomicOp op) {
  return op.getKind() == tile::AtomicKind::Add && op.use_empty() &&
         isa<FloatType>(op.getType().getElementType());
}

bool tilegpu::isPrefetch(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op->getParentOp());
  return loop && isa<tile::LoadOp, tile::GatherOp>(op) && op->hasOneUse() &&
         *op->user_begin() == loop.getBody()->getTerminator() &&
         containsAny(loop, llvm::IsaPred<MmaOp>);
}

bool tilegpu::padsWithZero(Operation *load) {
  auto isZero = [](auto padding) {
    return matchPattern(padding, m_Zero()) ||
           matchPattern(padding, m_PosZeroFloat());
  };
  if (auto gather = dyn_cast<tile::GatherOp>(load))
    return isZero(Value(gather.getPadding()));
  Attribute padding = cast<tile::LoadOp>(load).getPaddingAttr();
  return !padding || isZero(padding);
}

bool tilegpu::startsAligned(tile::AccessOpInterface access) {
  return !access.countsElements() ||
         getRun(access).getNumInputs() *
                 tile::getElementBytes(access.getMovedTile().getType()) ==
             maxVectorBytes;
}
