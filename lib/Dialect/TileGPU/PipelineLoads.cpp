// Decides how, and how far ahead, each loop's operands are brought in.

#include "Channel.h"
#include "Producers.h"
#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/Pressure.h"
#include "tilec/Dialect/TileGPU/Roles.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_PIPELINELOADS
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;
using Means = OperandLoad::Means;
using Loads = SmallVector<OperandLoad *>;

/// Two loads in flight cover the latency of memory; more only cost room. An
/// asynchronous product holds on to one more stage.
constexpr unsigned usualStages = 3;

namespace {
class Pipeliner {
public:
  explicit Pipeliner(scf::ForOp loop)
      : editor(loop), kernel(loop->getParentOfType<tile::KernelOp>()),
        target(getTarget(loop)), all(OperandLoad::findAll(loop)) {}

  /// Returns whether there was room for every main load to overlap other work.
  bool run();

private:
  uint64_t getRoom(const Loads &loads, unsigned blocks = 0) const;
  unsigned countStagesThatFit(const Loads &loads, unsigned blocks = 0) const;
  void dropWhatDoesNotFit(Loads &loads);
  void copyAhead(const Loads &loads);
  void loadIntoRegisters(Loads loads);
  SmallVector<LoadGroup> formGroups(const Loads &loads, Means means,
                                    bool asOne);

  LoopEditor editor;
  tile::KernelOp kernel;
  TargetAttr target;
  SmallVector<OperandLoad, 4> all;
  bool hadRoom = true;
};
} // namespace

static unsigned countWantedStages(OperandLoad *load) {
  return findHintedStages(load->op).value_or(usualStages +
                                             load->hasAsyncReader());
}

static uint64_t countStageBytes(ArrayRef<OperandLoad *> loads) {
  uint64_t bytes = 0;
  for (OperandLoad *load : loads)
    bytes += load->type.getBytes();
  return bytes;
}

/// What is left for the stages of `loads`, beside the loop's other buffers.
uint64_t Pipeliner::getRoom(const Loads &loads, unsigned blocks) const {
  SmallVector<AllocOp> replaced;
  for (OperandLoad *load : loads)
    replaced.append(load->getReplacedBuffers());
  // Conversions need scratch, and TMA its mbarriers.
  bool needsMore = target.has(Feature::AsyncCopy) ||
                   containsAny(editor.loop, [](Operation *op) {
                     auto convert = dyn_cast<ConvertOp>(op);
                     return convert && convert.crossesThreads();
                   });
  uint64_t taken = SharedLifetimes(kernel).getPeak(editor.loop, replaced) +
                   (needsMore ? minScratchBytes : 0);
  uint64_t room = countSharedPerBlock(kernel, blocks);
  return room - std::min(room, taken);
}

unsigned Pipeliner::countStagesThatFit(const Loads &loads,
                                       unsigned blocks) const {
  return getRoom(loads, blocks) / countStageBytes(loads);
}

/// Loads are refilled together unless a product runs between their last
/// readers.
SmallVector<LoadGroup> Pipeliner::formGroups(const Loads &loads, Means means,
                                             bool asOne) {
  SmallVector<LoadGroup> singles, groups;
  for (OperandLoad *load : loads)
    if (load->means == means) {
      auto [first, last] =
          findSpan(getAccessors(load->buffer), editor.loop.getBody());
      singles.push_back({{load}, first, last});
    }
  llvm::sort(singles, [](const LoadGroup &a, const LoadGroup &b) {
    return a.last == b.last ? a.loads[0] < b.loads[0]
                            : a.last->isBeforeInBlock(b.last);
  });
  auto hasProduct = [](Operation &op) {
    return containsAny(&op, llvm::IsaPred<MmaOp>);
  };
  for (const LoadGroup &next : singles) {
    if (groups.empty() ||
        (!asOne && std::any_of(++groups.back().last->getIterator(),
                               ++next.last->getIterator(), hasProduct))) {
      groups.push_back(next);
      continue;
    }
    LoadGroup &group = groups.back();
    group.loads.append(next.loads);
    group.last = next.last;
    if (next.first->isBeforeInBlock(group.first))
      group.first = next.first;
  }
  return groups;
}

void Pipeliner::dropWhatDoesNotFit(Loads &loads) {
  // Scales and biases give way to a second stage, and the largest operand to a
  // first one.
  while (!loads.empty()) {
    OperandLoad **least = llvm::max_element(loads, [](auto *a, auto *b) {
      return std::pair(!a->isMain, a->type.getBytes()) <
             std::pair(!b->isMain, b->type.getBytes());
    });
    if (countStagesThatFit(loads) >= ((*least)->isMain ? 1 : 2))
      break;
    hadRoom &= !(*least)->isMain;
    if ((*least)->isMain)
      tile::missed((*least)->op,
                   "This load passes through registers because shared "
                   "memory has no room for it. Use smaller tiles.");
    (*least)->means = Means::Registers;
    loads.erase(least);
  }
}

void Pipeliner::copyAhead(const Loads &loads) {

  unsigned wanted = 0, blocks = kernel.getOccupancy().value_or(1);
  bool hasAsyncCopyReader = false;
  for (OperandLoad *load : loads) {
    wanted = std::max(wanted, countWantedStages(load));
    hasAsyncCopyReader |=
        load->means == Means::AsyncCopy && load->hasAsyncReader();
  }
  // A second block hides the first one's start and end, if it can be had
  // whatever registers the threads take.
  if (!kernel.getOccupancy() &&
      countRegistersPerThread(kernel, 2) == target.getThreadRegisters() &&
      std::min(countStagesThatFit(loads, 2), wanted) >= usualStages)
    blocks = 2;
  unsigned stages = std::min(countStagesThatFit(loads, blocks), wanted);
  uint64_t left = getRoom(loads, blocks) - stages * countStageBytes(loads);
  for (OperandLoad *load : loads)
    load->moveToStages(editor.loop, stages);

  SmallVector<LoadGroup> boxes = formGroups(loads, Means::TMA, false),
                         copies =
                             formGroups(loads, Means::AsyncCopy, stages > 1);
  if (stages == 1 && boxes.size() + copies.size() == 1) {
    hadRoom = false;
    tile::missed(loads.front()->op,
                 "This load waits for the product before it because "
                 "shared memory has room for only one stage. Use "
                 "smaller tiles.");
  }
  for (const LoadGroup &group : boxes) {
    if (uint64_t bytes = countStageBytes(group.loads);
        stages < std::min(wanted, usualStages) && bytes <= left) {
      left -= bytes;
      for (OperandLoad *load : group.loads)
        load->buffer.setStages(stages + 1);
    }
    produceByTMA(editor, group);
  }
  if (stages == 1)
    produceByCopiesInTurn(editor, copies);
  else if (!copies.empty())
    produceByCopies(editor, copies.front(),
                    hasAsyncCopyReader && stages > usualStages);
}

/// Each load of less than a word takes a register to itself.
static unsigned countLoadRegisters(tile::AccessOpInterface load) {
  RegisterLayout layout = getLayout(load.getMovedTile());
  unsigned vector = layout.getRunInRegisters(getVector(load)).getNumInputs();
  unsigned bytes =
      vector * tile::getElementBytes(load.getMovedTile().getType());
  return layout.registers.getNumInputs() / vector * llvm::divideCeil(bytes, 4);
}

void Pipeliner::loadIntoRegisters(Loads loads) {
  unsigned registers = estimateRegisters(editor.loop);
  llvm::sort(loads, [](OperandLoad *a, OperandLoad *b) {
    return std::pair(!a->isMain, a) < std::pair(!b->isMain, b);
  });
  llvm::erase_if(loads, [&](OperandLoad *load) {
    unsigned more = registers + countLoadRegisters(load->op);
    if (more <= countRegistersPerThread(kernel)) {
      registers = more;
      return false;
    }
    hadRoom &= !load->isMain;
    if (load->isMain)
      tile::missed(load->op,
                   "This load is not pipelined because a thread has no "
                   "registers left for its next tile. Use smaller tiles.");
    return true;
  });

  Loads main = llvm::filter_to_vector(loads, std::mem_fn(&OperandLoad::isMain));
  if (!target.has(Feature::AsyncCopy) && !main.empty() &&
      llvm::none_of(main, std::mem_fn(&OperandLoad::isReadBack)) &&
      countStagesThatFit(main) > 1) {
    for (OperandLoad *load : main)
      load->moveToStages(editor.loop, 2);
    produceThroughRegisters(editor, {main});
    llvm::erase_if(loads, std::mem_fn(&OperandLoad::isMain));
  }
  for (OperandLoad *load : loads)
    loadAhead(editor, load->op);
}

static void moveToBuffers(tile::KernelOp kernel, const Loads &loads) {
  // A pair's products already share what there is to share between its blocks.
  unsigned all =
      (kernel.getNumCtas().value_or(1) - 1) & ~unsigned(isPaired(kernel));
  DenseMap<Value, unsigned> rankBits = findRankBits(kernel);
  for (OperandLoad *load : loads)
    load->moveToBuffer(all & ~rankBits.lookup(load->op.getMovedTile()));
}

bool Pipeliner::run() {
  auto select = [&](bool inRegisters) {
    Loads loads;
    for (OperandLoad &load : all)
      if ((load.means == Means::Registers) == inRegisters)
        loads.push_back(&load);
    return loads;
  };
  Loads staged = select(false);
  dropWhatDoesNotFit(staged);
  if (kernel.getWarpRoles())
    moveToBuffers(kernel, staged);
  else if (!staged.empty())
    copyAhead(staged);
  if (Loads rest = select(true); !rest.empty())
    loadIntoRegisters(rest);
  return hadRoom;
}

/// What a load that runs ahead needs from a table, such as a page's number, is
/// itself loaded an iteration earlier.
static void loadIndicesAhead(scf::ForOp loop) {
  constexpr unsigned maxRegisters = 8;
  Block *body = loop.getBody();
  llvm::SetVector<Value> needed;
  for (Operation &op : *body)
    if (isa<CopyAsyncOp, TMAIssueOp, TMALoadOp>(op) || isPrefetch(&op))
      op.walk(
          [&](Operation *inner) { needed.insert_range(inner->getOperands()); });
  SmallVector<tile::AccessOpInterface> loads;
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i].getDefiningOp();
    if (!op || op->getBlock() != body)
      continue;
    if (!isa<tile::LoadOp, tile::GatherOp>(op))
      needed.insert_range(op->getOperands());
    else if (countRegisters(needed[i]) <= maxRegisters)
      loads.push_back(cast<tile::AccessOpInterface>(op));
  }
  Lookahead all(loop);
  llvm::erase_if(loads,
                 [&](Operation *load) { return !all.add(load).empty(); });
  llvm::erase_if(loads, [&](Operation *load) { return all.contains(load); });
  LoopEditor editor(loop);
  for (tile::AccessOpInterface load : loads)
    loadAhead(editor, load);
}

Room tilegpu::pipelineLoads(tile::KernelOp kernel) {
  if (!containsAny(kernel, llvm::IsaPred<MmaOp>))
    return Room::Enough;
  removeDeadCode(kernel);
  bool hadRoom = true;
  kernel.walk([&](scf::ForOp loop) { hadRoom &= Pipeliner(loop).run(); });
  removeDeadCode(kernel);
  if (kernel.getWarpRoles()) {
    SmallVector<OperandLoad, 4> others = OperandLoad::findOthers(kernel);
    moveToBuffers(kernel, Loads(llvm::make_pointer_range(others)));
  }
  kernel.walk(loadIndicesAhead);
  removeDeadCode(kernel);
  return hadRoom ? Room::Enough : Room::NoneForOverlap;
}

namespace {
struct PipelineLoadsPass : tilegpu::impl::PipelineLoadsBase<PipelineLoadsPass> {
  void runOnOperation() override {
    if (getTarget(getOperation()))
      pipelineLoads(getOperation());
  }
};
} // namespace
