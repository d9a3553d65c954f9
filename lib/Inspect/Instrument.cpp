#include "Instrument.h"

#include "KernelCopy.h"
#include "Shadows.h"
#include "tilec/Dialect/Tile/Pointers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilec::inspect {

namespace {
class Instrumenter {
public:
  explicit Instrumenter(tile::KernelOp kernel)
      : kernel(kernel), b(kernel.getLoc(), kernel.getContext()) {}

  void visit(Block &block);

  std::vector<Site> sites = {Site()};

private:
  /// The elements that an operation names. `mask` and `value` may be null.
  struct Access {
    Value array;
    SmallVector<Value> indices;
    Value mask;
    Value value;
    bool isChecked = true;
  };

  void visit(Operation *op);
  void visitLoad(tile::LoadOp op);
  void visitGather(tile::GatherOp op);
  void visitControlFlow(Operation *op, ValueRange decisive);

  Value widen(Value index);
  SmallVector<Value> getCoordinates(tile::AccessOpInterface op);
  void watchAccess(Operation *op, const Access &access);
  void watchDecisions(Operation *op, ValueRange decisive);
  void watch(Site site, ValueRange words);

  tile::KernelOp kernel;
  ImplicitLocOpBuilder b;
  Shadows shadows{b};
};
} // namespace

void Instrumenter::watch(Site site, ValueRange words) {
  tile::ProbeOp::create(b, sites.size(), words);
  sites.push_back(std::move(site));
}

void Instrumenter::watchDecisions(Operation *op, ValueRange decisive) {
  for (Value value : decisive)
    watch({Site::Decision, getPlace(op)}, shadows.get(value));
}

void Instrumenter::watchAccess(Operation *op, const Access &access) {
  auto type = cast<tile::ArrayType>(access.array.getType());
  BlockArgument parameter = getParameter(access.array);
  auto atomic = dyn_cast<tile::AtomicOp>(op);
  SmallVector<Value, 2> roots = tile::getRoots(access.array);
  Site site{.kind = Site::Access,
            .place = getPlace(op),
            .operation = op->getName().stripDialect().str(),
            .parameter = parameter ? std::optional(parameter.getArgNumber())
                                   : std::nullopt,
            .isWholeParameter = parameter == access.array,
            .isThroughPointer = tile::isThroughPointer(access.array),
            .isAtAddress = !llvm::all_of(roots, tile::isKernelArgument),
            .rank = unsigned(type.getRank()),
            .elementBytes = tile::getElementBytes(type.getElementType()),
            .isChecked = access.isChecked,
            .mayRace = tile::mayBeWritten(access.array, kernel),
            .writes = access.value != nullptr,
            .isAtomic = atomic != nullptr,
            .acquires = atomic && atomic.acquires(),
            .releases = atomic && atomic.releases()};
  if (site.isWholeParameter && site.isChecked && !site.mayRace &&
      site.rank != 0) {
    sites.push_back(std::move(site));
    return;
  }

  Value mask = access.mask ? access.mask : shadows.getConstant(1);
  Value value = access.value ? access.value : shadows.getConstant(0);
  SmallVector<Value> words = {mask, shadows.get(mask), value,
                              shadows.get(value)};
  llvm::append_range(words, access.indices);
  for (Value index : access.indices)
    words.push_back(shadows.get(index));
  words.push_back(access.array);
  watch(std::move(site), words);
}

Value Instrumenter::widen(Value index) {
  auto tile = dyn_cast<RankedTensorType>(index.getType());
  Type wide = tile ? Type(tile.clone(b.getI64Type())) : b.getI64Type();
  return wide == index.getType() ? index
                                 : arith::ExtSIOp::create(b, wide, index);
}

/// Those of each element of a load or a store.
SmallVector<Value> Instrumenter::getCoordinates(tile::AccessOpInterface op) {
  Value tile = op.getMovedTile();
  ArrayRef<int64_t> shape = cast<RankedTensorType>(tile.getType()).getShape();
  SmallVector<Value> coordinates;
  for (auto [axis, index] : llvm::enumerate(op.getIndices())) {
    SmallVector<int64_t> alone(shape.size(), 1);
    alone[axis] = shape[axis];
    auto getType = [&](ArrayRef<int64_t> extents) {
      return RankedTensorType::get(extents, b.getI32Type());
    };
    Value steps = widen(tile::ReshapeOp::create(
        b, getType(alone), tile::IotaOp::create(b, getType(shape[axis]))));
    Value first = arith::MulIOp::create(
        b, widen(index),
        arith::ConstantIntOp::create(b, op.countsElements() ? 1 : shape[axis],
                                     64));
    coordinates.push_back(arith::AddIOp::create(b, shadows.spread(first, tile),
                                                shadows.spread(steps, tile)));
    shadows.inherit(coordinates.back(), index);
  }
  return coordinates;
}

void Instrumenter::visitLoad(tile::LoadOp op) {
  SmallVector<Value> coordinates = getCoordinates(op);
  auto site = int32_t(sites.size());
  watchAccess(op, {op.getArray(), coordinates});
  shadows.inherit(op, op.getIndices());
  if (op.getPaddingAttr())
    return;
  for (auto [axis, coordinate] : llvm::enumerate(coordinates)) {
    Value extent = widen(tile::ExtentOp::create(
        b, op.getArray().getType().getIndexType(), op.getArray(), axis));
    Value isOutside = arith::CmpIOp::create(
        b, arith::CmpIPredicate::uge, coordinate, shadows.spread(extent, op));
    shadows.add(op,
                arith::SelectOp::create(
                    b, isOutside, shadows.spread(shadows.getConstant(site), op),
                    shadows.spread(shadows.getConstant(0), op)));
  }
}

void Instrumenter::visitGather(tile::GatherOp op) {
  watchAccess(op, {op.getArray(), op.getIndices(), op.getMask(), nullptr,
                   !op.getUnchecked()});
  // Where the mask is false, the indices do not matter.
  Value found = shadows.spread(shadows.getConstant(0), op);
  shadows.inherit(found, op.getIndices());
  if (op.getMask()) {
    Value padding = shadows.spread(shadows.getConstant(0), op);
    shadows.inherit(padding, op.getPadding());
    found = arith::SelectOp::create(b, op.getMask(), found, padding);
    shadows.propagate(found.getDefiningOp());
  }
  shadows.inherit(op, found);
}

void Instrumenter::visitControlFlow(Operation *op, ValueRange decisive) {
  watchDecisions(op, decisive);
  for (Region &region : shadows.widen(op)->getRegions())
    for (Block &block : region)
      visit(block);
}

void Instrumenter::visit(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case([&](tile::LoadOp load) { visitLoad(load); })
      .Case([&](tile::GatherOp gather) { visitGather(gather); })
      .Case([&](tile::StoreOp store) {
        watchAccess(op, {store.getArray(), getCoordinates(store), nullptr,
                         store.getValue()});
      })
      .Case<tile::ScatterOp, tile::AtomicOp>([&](auto access) {
        auto atomic = dyn_cast<tile::AtomicOp>(op);
        bool reads = atomic && atomic.getKind() == tile::AtomicKind::Load;
        watchAccess(op, {access.getArray(), access.getIndices(),
                         access.getMask(), reads ? Value() : access.getValue(),
                         !access.getUnchecked()});
      })
      .Case([&](tile::PrintOp) { op->erase(); })
      .Case([&](tile::FailOp) { watch({Site::Failure}, {}); })
      .Case([&](scf::IfOp) { visitControlFlow(op, op->getOperands()); })
      .Case([&](scf::WhileOp) { visitControlFlow(op, {}); })
      .Case([&](scf::ForOp loop) {
        visitControlFlow(op, {loop.getLowerBound(), loop.getUpperBound()});
      })
      .Case([&](scf::YieldOp) { shadows.send(op, op->getOperands()); })
      .Case([&](scf::ConditionOp test) {
        watchDecisions(op, test.getCondition());
        shadows.send(op, test.getArgs());
      })
      .Default([&](auto) {
        if (op->getNumResults() != 0 &&
            !isa<tile::ArrayType>(op->getResult(0).getType()))
          shadows.propagate(op);
      });
}

void Instrumenter::visit(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    b.setInsertionPoint(&op);
    b.setLoc(op.getLoc());
    visit(&op);
  }
}

std::vector<Site> instrument(tile::KernelOp kernel) {
  Instrumenter instrumenter(kernel);
  instrumenter.visit(kernel.front());
  return std::move(instrumenter.sites);
}

} // namespace tilec::inspect
