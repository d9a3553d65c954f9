#include "tilec/Dialect/TileGPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SetVector.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_PIPELINELOADS
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// Two copies in flight cover the latency of memory; more only cost room.
constexpr unsigned maxStages = 3;

/// The registers of a thread that may hold tiles for the next iteration.
constexpr unsigned maxPrefetchRegisters = 64;

namespace {
/// A load whose only purpose is to become an operand in shared memory.
struct Feed {
  Operation *load;
  WriteOp write;
  /// What computes the load's operands within the loop, in program order.
  SmallVector<Operation *> producers;
  /// From the operand back to the load: its views and elementwise operations.
  SmallVector<Operation *> path;

  AllocOp getBuffer() { return getAllocation(write.getTarget()); }
};

/// Rewrites one loop.
class Pipeliner {
public:
  explicit Pipeliner(scf::ForOp loop) : loop(loop), b(loop.getLoc(), loop) {}

  void copyAhead(MutableArrayRef<Feed> feeds, unsigned stages);
  void loadAhead(Feed &feed);

private:
  Value getConstant(int64_t value, Type type) {
    return arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
  }
  Value getStage(unsigned stage) { return getConstant(stage, b.getI32Type()); }
  Value advance(Value counter, unsigned iterations);
  Operation *cloneLoad(Feed &feed, Value counter);
  void startCopies(MutableArrayRef<Feed> feeds, ValueRange rings, Value counter,
                   Value stage);
  ArrayRef<BlockArgument> carry(ValueRange initial);
  void setNext(BlockArgument carried, Value next) {
    loop.getTiedLoopYieldedValue(carried)->set(next);
  }

  scf::ForOp loop;
  ImplicitLocOpBuilder b;
};
} // namespace

//===----------------------------------------------------------------------===//
// Finding what can move
//===----------------------------------------------------------------------===//

static bool isUnchecked(Operation *load) {
  auto gather = dyn_cast<tile::GatherOp>(load);
  return gather && gather.getUnchecked();
}

static bool isInvariantLoad(Operation *op, scf::ForOp loop) {
  Value array = tile::getReadArray(op);
  return array && !tile::mayBeWritten(array, loop);
}

/// Fails unless they could all run for any value of the counter, at any time.
static FailureOr<SmallVector<Operation *>> findProducers(Operation *load,
                                                         scf::ForOp loop) {
  llvm::SetVector<Operation *> found;
  found.insert(load);
  for (size_t i = 0; i < found.size(); ++i)
    for (Value operand : found[i]->getOperands()) {
      if (operand == loop.getInductionVar() ||
          loop.isDefinedOutsideOfLoop(operand))
        continue;
      Operation *op = operand.getDefiningOp();
      if (!op || op->getNumRegions() != 0 ||
          !(isMemoryEffectFree(op) ||
            (isInvariantLoad(op, loop) && !isUnchecked(op))))
        return failure();
      found.insert(op);
    }
  SmallVector<Operation *> producers(llvm::drop_begin(found));
  llvm::sort(producers,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return producers;
}

static std::optional<Feed> findFeed(WriteOp write, scf::ForOp loop) {
  Feed feed{write.getValue().getDefiningOp(), write};
  for (;; feed.load = feed.load->getOperand(0).getDefiningOp()) {
    Operation *op = feed.load;
    if (!op || op->getBlock() != loop.getBody() || !op->hasOneUse())
      return std::nullopt;
    if (isInvariantLoad(op, loop))
      break;
    if (!isa<tile::ReshapeOp, tile::PermuteOp>(op) &&
        !op->hasTrait<OpTrait::Elementwise>())
      return std::nullopt;
    feed.path.push_back(op);
  }
  FailureOr<SmallVector<Operation *>> producers =
      findProducers(feed.load, loop);
  if (failed(producers))
    return std::nullopt;
  feed.producers = *producers;
  return feed;
}

/// The operand's buffer, as the load sees it through the views in between.
static SharedType getLoadView(Feed &feed) {
  LinearMap offsets = feed.write.getTarget().getType().getOffsets();
  for (Operation *view : feed.path)
    offsets = offsets(invertPermutation(getSourceMap(view)));
  return SharedType::get(feed.load->getContext(),
                         getTileType(feed.load->getResult(0)), offsets);
}

static bool padsWithZero(Operation *load) {
  auto isZero = [](auto padding) {
    return matchPattern(padding, m_Zero()) ||
           matchPattern(padding, m_PosZeroFloat());
  };
  if (auto gather = dyn_cast<tile::GatherOp>(load))
    return isZero(Value(gather.getPadding()));
  Attribute padding = cast<tile::LoadOp>(load).getPaddingAttr();
  return !padding || isZero(padding);
}

/// A copy moves whole words as they are, and each of them once.
static bool canCopy(Feed &feed) {
  Value tile = feed.load->getResult(0);
  RegisterLayout layout = getLayout(tile);
  if (!llvm::all_of(feed.path,
                    llvm::IsaPred<tile::ReshapeOp, tile::PermuteOp>) ||
      !padsWithZero(feed.load) || layout.hasCopies())
    return false;
  unsigned elementBytes = tile::getElementBytes(tile.getType());
  LinearMap vector = getCopyVector(feed.load, getLoadView(feed));
  return vector.getNumInputs() * elementBytes >= 4;
}

/// As many as fit beside the other buffers, in as many blocks as are asked for.
static unsigned chooseStages(MutableArrayRef<Feed> feeds, scf::ForOp loop) {
  uint64_t stage = 0;
  for (Feed &feed : feeds)
    stage += feed.getBuffer().getBytes();
  uint64_t others = 0;
  auto kernel = loop->getParentOfType<tile::KernelOp>();
  kernel.walk([&](AllocOp alloc) {
    if (loop->isAncestor(alloc) || alloc->getParentOp()->isAncestor(loop))
      others += alloc.getBytes();
  });
  others += minScratchBytes - stage;

  TargetAttr target = getTarget(loop);
  uint64_t room =
      std::min(target.getBlockShared(),
               target.getUnitShared() / kernel.getOccupancy().value_or(1));
  return std::min<uint64_t>((room - std::min(room, others)) / stage, maxStages);
}

//===----------------------------------------------------------------------===//
// Moving it
//===----------------------------------------------------------------------===//

Value Pipeliner::advance(Value counter, unsigned iterations) {
  Value distance = b.createOrFold<arith::MulIOp>(
      loop.getStep(), getConstant(iterations, counter.getType()));
  return b.createOrFold<arith::AddIOp>(counter, distance);
}

Operation *Pipeliner::cloneLoad(Feed &feed, Value counter) {
  IRMapping mapping;
  mapping.map(loop.getInductionVar(), counter);
  for (Operation *producer : feed.producers)
    b.clone(*producer, mapping);
  return b.clone(*feed.load, mapping);
}

ArrayRef<BlockArgument> Pipeliner::carry(ValueRange initial) {
  IRRewriter rewriter(b.getContext());
  loop = cast<scf::ForOp>(*loop.replaceWithAdditionalIterOperands(
      rewriter, initial, /*replaceInitOperandUsesInLoop=*/false));
  return loop.getRegionIterArgs().take_back(initial.size());
}

void Pipeliner::startCopies(MutableArrayRef<Feed> feeds, ValueRange rings,
                            Value counter, Value stage) {
  Value enabled = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, counter,
                                        loop.getUpperBound());
  for (auto [feed, ring] : llvm::zip(feeds, rings)) {
    Operation *load = cloneLoad(feed, counter);
    Value target = StageOp::create(b, getLoadView(feed), ring, stage);
    Block &body =
        CopyAsyncOp::create(b, target, enabled).getRegion().emplaceBlock();
    load->moveBefore(&body, body.end());
    OpBuilder inside = OpBuilder::atBlockEnd(&body);
    YieldOp::create(inside, load->getLoc(), load->getResult(0));
  }
  CommitOp::create(b);
}

/// With three stages:
///
///     copy(0); commit; copy(1); commit
///     for i:
///       wait for all but one group
///       copy(i + 2) over the stage that iteration i - 1 read; commit
///       products read stage i
///     wait for all
///
/// One barrier after the wait then both publishes a stage and frees another.
void Pipeliner::copyAhead(MutableArrayRef<Feed> feeds, unsigned stages) {
  b.setInsertionPoint(loop);
  SmallVector<Value> rings;
  for (Feed &feed : feeds)
    rings.push_back(AllocOp::create(b, feed.getBuffer().getType(), stages));
  for (unsigned stage = 0; stage + 1 < stages; ++stage)
    startCopies(feeds, rings, advance(loop.getLowerBound(), stage),
                getStage(stage));
  Value first = getStage(0), last = getStage(stages - 1), one = getStage(1);
  ArrayRef<BlockArgument> carried = carry({first, last});
  BlockArgument filled = carried[0], freed = carried[1];

  b.setInsertionPointToStart(loop.getBody());
  WaitOp::create(b, rings, stages - 2);
  startCopies(feeds, rings, advance(loop.getInductionVar(), stages - 1), freed);
  Value wraps =
      arith::CmpIOp::create(b, arith::CmpIPredicate::eq, filled, last);
  setNext(filled, arith::SelectOp::create(
                      b, wraps, first, arith::AddIOp::create(b, filled, one)));
  setNext(freed, filled);

  for (auto [feed, ring] : llvm::zip(feeds, rings)) {
    AllocOp buffer = feed.getBuffer();
    b.setInsertionPoint(buffer);
    feed.write.erase();
    buffer.replaceAllUsesWith(
        StageOp::create(b, ring.getType(), ring, filled).getResult());
    buffer.erase();
    for (Operation *view : feed.path)
      view->erase();
    feed.load->erase();
  }
  b.setInsertionPointAfter(loop);
  WaitOp::create(b, rings, 0);
}

/// The next tile is loaded as soon as this one has left the registers. The
/// load past the last iteration is checked like any other, and goes unused.
void Pipeliner::loadAhead(Feed &feed) {
  b.setInsertionPoint(loop);
  BlockArgument current =
      carry(cloneLoad(feed, loop.getLowerBound())->getResults())[0];
  b.setInsertionPointAfter(feed.write);
  setNext(current,
          cloneLoad(feed, advance(loop.getInductionVar(), 1))->getResult(0));
  feed.load->getResult(0).replaceAllUsesWith(current);
  feed.load->erase();
}

/// Each load of less than a word takes a register to itself.
static unsigned countRegisters(Operation *load) {
  RegisterLayout layout = getLayout(load->getResult(0));
  unsigned vector = layout.getRunInRegisters(getVector(load)).getNumInputs();
  unsigned bytes = vector * tile::getElementBytes(load->getResult(0).getType());
  return layout.registers.getNumInputs() / vector * llvm::divideCeil(bytes, 4);
}

static void pipeline(scf::ForOp loop) {
  SmallVector<Feed> copied, loaded;
  for (WriteOp write : loop.getOps<WriteOp>())
    if (std::optional<Feed> feed = findFeed(write, loop))
      (getTarget(loop).getCopiesAsync() && canCopy(*feed) ? copied : loaded)
          .push_back(*feed);

  Pipeliner pipeliner(loop);
  if (unsigned stages = copied.empty() ? 0 : chooseStages(copied, loop);
      stages > 1)
    pipeliner.copyAhead(copied, stages);
  else
    loaded.append(copied);

  unsigned registers = 0;
  for (Feed &feed : loaded) {
    registers += countRegisters(feed.load);
    if (registers <= maxPrefetchRegisters && !isUnchecked(feed.load))
      pipeliner.loadAhead(feed);
  }
}

namespace {
struct PipelineLoadsPass : tilegpu::impl::PipelineLoadsBase<PipelineLoadsPass> {
  void runOnOperation() override {
    if (!getTarget(getOperation()))
      return;
    getOperation().walk(pipeline);
    IRRewriter rewriter(&getContext());
    (void)runRegionDCE(rewriter, getOperation()->getRegions());
  }
};
} // namespace
