#include "Pauses.h"

#include "tilec/Conversion/Common/ControlFlow.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/IR/Module.h"

using namespace llvm;
namespace scf = mlir::scf;

namespace tilec::tilecpu {

/// The work between two pauses, in operations on one element: from tens of
/// microseconds, if they are vectorised, to tens of milliseconds.
constexpr int64_t fullFuel = 1 << 20;

constexpr int32_t workingSite = -1, waitingSite = -2;

static int64_t countElements(mlir::Value value) {
  auto tile = dyn_cast<mlir::RankedTensorType>(value.getType());
  return tile ? tile.getNumElements() : 1;
}

static int64_t getCost(mlir::Operation *op);

/// Of one run of its regions, less their loops that pause by themselves.
static int64_t getBodyCost(mlir::Operation *op) {
  int64_t cost = 1;
  for (mlir::Region &region : op->getRegions())
    for (mlir::Operation &inner : region.getOps())
      cost = std::min(cost + getCost(&inner), fullFuel);
  return cost;
}

/// Of all of a loop, if that is known to be too short to need a pause.
static std::optional<int64_t> getShortCost(scf::ForOp loop) {
  std::optional<APInt> trips = loop.getStaticTripCount();
  if (!trips || trips->ugt(fullFuel))
    return std::nullopt;
  int64_t cost = int64_t(trips->getZExtValue()) * getBodyCost(loop);
  return cost < fullFuel ? std::optional(cost) : std::nullopt;
}

static int64_t getCost(mlir::Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return getShortCost(loop).value_or(1);
  if (isa<scf::WhileOp, BufferOp, PrefetchOp, TrimOp>(op))
    return 1;
  if (isa<scf::IfOp>(op))
    return getBodyCost(op);
  if (isa<tile::PrintOp>(op))
    return 256;
  int64_t elements = 1;
  for (mlir::Value value : op->getOperands())
    elements = std::max(elements, countElements(value));
  for (mlir::Value value : op->getResults())
    elements = std::max(elements, countElements(value));
  return elements;
}

/// Whether it reads with an atomic, or does nothing to memory but read what
/// another block may write.
static bool mayWait(scf::WhileOp loop) {
  auto kernel = loop->getParentOfType<tile::KernelOp>();
  bool polls = false, watches = false, writes = false;
  loop.walk([&](mlir::Operation *op) {
    polls |= isa<tile::AtomicOp>(op) && !op->use_empty();
    writes |= tile::getWrittenArray(op) != nullptr;
    if (mlir::Value read = tile::getReadArray(op); read && !writes && !watches)
      watches = tile::mayBeWritten(read, kernel);
  });
  return polls || (watches && !writes);
}

void beginPauses(Emission &e, tile::KernelOp kernel, Function &entry) {
  IRBuilderBase &b = e.b;
  e.fuel = b.CreateAlloca(b.getInt32Ty(), nullptr, "fuel");
  b.CreateStore(b.getInt32(fullFuel), e.fuel);

  bool waits = false;
  kernel.walk([&](scf::WhileOp loop) { waits |= mayWait(loop); });
  if (waits)
    entry.getParent()->insertGlobalVariable(new GlobalVariable(
        b.getInt8Ty(), /*isConstant=*/true, GlobalValue::ExternalLinkage,
        b.getInt8(1), entry.getName() + "_waits"));
}

static void callHost(Emission &e, int32_t site) {
  IRBuilderBase &b = e.b;
  emitOnlyIf(b, b.CreateIsNotNull(e.host), [&] {
    PointerType *pointer = b.getPtrTy();
    Value *probe =
        b.CreateLoad(pointer, b.CreateConstInBoundsGEP1_32(pointer, e.host, 3));
    Value *stops = b.CreateCall(
        FunctionType::get(b.getInt32Ty(), {pointer, b.getInt32Ty(), pointer},
                          false),
        probe,
        {e.host, ConstantInt::getSigned(b.getInt32Ty(), site),
         ConstantPointerNull::get(pointer)});
    emitOnlyIf(b, b.CreateIsNotNull(stops), [&] { emitReturn(b); });
  });
}

void emitPause(Emission &e, mlir::Block &block) {
  IRBuilderBase &b = e.b;
  mlir::Operation *op = block.getParentOp();
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    if (&block != loop.getAfterBody())
      return;
    if (mayWait(loop))
      callHost(e, waitingSite);
  } else if (auto loop = dyn_cast<scf::ForOp>(op);
             loop ? getShortCost(loop).has_value() : !isa<tile::KernelOp>(op)) {
    return;
  }

  Value *left = b.CreateSub(b.CreateLoad(b.getInt32Ty(), e.fuel),
                            b.getInt32(getBodyCost(op)));
  b.CreateStore(left, e.fuel);
  emitRareIf(b, b.CreateIsNeg(left), [&] {
    b.CreateStore(b.getInt32(fullFuel), e.fuel);
    callHost(e, workingSite);
    return Values();
  });
}

} // namespace tilec::tilecpu
