#include "Channel.h"
#include "tilec/Dialect/Tile/Remarks.h"

#include "tilec/Dialect/TileGPU/Passes.h"

namespace tilec::tilegpu {
#define GEN_PASS_DEF_FORMCHANNELS
#include "tilec/Dialect/TileGPU/Passes.h.inc"
} // namespace tilec::tilegpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// With less, a conversion takes more rounds than a stage is worth.
constexpr uint64_t mostScratchBytes = 16384;
/// What an allocation is aligned to, at least, and at most.
constexpr uint64_t lineBytes = 128;
constexpr uint64_t patternBytes = Panels::maxBytes * Panels::patternRows;

static SmallVector<Channel> findChannels(tile::KernelOp kernel,
                                         const SharedLifetimes &lifetimes) {
  SmallVector<Passage> passages;
  kernel.walk([&](AllocOp buffer) {
    std::optional<Passage> next = Passage::find(buffer, lifetimes);
    if (next && llvm::none_of(passages, [&](Passage &earlier) {
          return earlier.absorb(*next);
        }))
      passages.push_back(*next);
  });
  SmallVector<Channel> channels;
  for (const Passage &passage : passages) {
    Channel *channel = llvm::find_if(
        channels, [&](const Channel &each) { return each.accepts(passage); });
    (channel == channels.end() ? channels.emplace_back() : *channel)
        .passages.push_back(passage);
  }
  return channels;
}

namespace {

/// Deals out the stages that a block has room for.
class Planner {
public:
  Planner(tile::KernelOp kernel, JoinOp join, MutableArrayRef<Channel> channels,
          const SharedLifetimes &lifetimes);

  /// For `blocks` on a multiprocessor. Returns the fewest iterations for which
  /// a loop's operands have stages, or nothing if not even one of each fits.
  std::optional<unsigned> plan(unsigned blocks);

  /// The channel that has those fewest.
  const Channel *shortest = nullptr;

private:
  struct Demand {
    /// The stages that one iteration takes.
    unsigned each = 1;
    unsigned iterations = 1;
    bool isMainLoad = false;
  };

  bool fits(bool inTensorMemory, unsigned blocks) const;

  tile::KernelOp kernel;
  MutableArrayRef<Channel> channels;
  SmallVector<Demand> demands;
  /// The shared memory that is not the channels'.
  uint64_t taken = 0;
};

} // namespace

Planner::Planner(tile::KernelOp kernel, JoinOp join,
                 MutableArrayRef<Channel> channels,
                 const SharedLifetimes &lifetimes)
    : kernel(kernel), channels(channels) {
  SmallVector<AllocOp> buffers;
  for (const Channel &channel : channels) {
    Demand &demand = demands.emplace_back();
    DenseMap<Operation *, unsigned> inLoop;
    for (const Passage &passage : channel.passages) {
      buffers.append(passage.buffers);
      Operation *loop =
          passage.buffers[0]->getParentOfType<LoopLikeOpInterface>();
      if (!passage.isOneTrip())
        continue;
      demand.each = std::max(demand.each, ++inLoop[loop]);
      if (!loop)
        continue;
      // What an outer loop loads has a whole inner one in which to arrive.
      bool isInnermost = !containsAny(loop, [&](Operation *op) {
        return op != loop && isa<LoopLikeOpInterface>(op) &&
               containsAny(op, llvm::IsaPred<MmaOp, TensorMmaOp>);
      });
      demand.iterations = std::max(
          demand.iterations, isInnermost ? passage.wantedStages
                                         : std::min(passage.wantedStages, 2U));
      demand.isMainLoad |= passage.isMainLoad && isInnermost;
    }
  }

  Interval time{0, lifetimes.getTime(join).begin};
  uint64_t scratch = 0;
  kernel.walk([&](ConvertOp op) {
    if (op.crossesThreads() && lifetimes.getTime(op).overlaps(time))
      scratch = std::max(
          scratch, std::clamp<uint64_t>(op.getType().getNumElements() *
                                            tile::getElementBytes(op.getType()),
                                        minScratchBytes, mostScratchBytes));
  });
  taken = lifetimes.getPeak(time, buffers) + scratch + patternBytes +
          (lineBytes * channels.size());
}

bool Planner::fits(bool inTensorMemory, unsigned blocks) const {
  uint64_t bytes = inTensorMemory ? 0 : taken;
  for (const Channel &channel : channels)
    if (channel.isInTensorMemory() == inTensorMemory)
      for (AllocOp buffer : channel.passages[0].buffers) {
        uint64_t ring = buffer.getBytes() * channel.stages;
        bytes += llvm::alignTo(ring,
                               inTensorMemory ? lineBytes : getAlignment(ring));
      }
  return bytes <= (inTensorMemory ? countTensorMemoryPerBlock(kernel, blocks)
                                  : countSharedPerBlock(kernel, blocks));
}

std::optional<unsigned> Planner::plan(unsigned blocks) {
  constexpr unsigned mostStages = 8;
  for (Channel &channel : channels)
    channel.stages = 1;
  if (!fits(false, blocks) || !fits(true, blocks))
    return std::nullopt;

  // In each round, the loads first. Powers of two leave no gaps in tensor
  // memory.
  for (unsigned round = 1; round <= mostStages; ++round)
    for (bool isMainLoad : {true, false})
      for (auto [channel, demand] : llvm::zip(channels, demands))
        while (demand.isMainLoad == isMainLoad &&
               channel.stages <
                   std::min(std::min(round, demand.iterations) * demand.each,
                            mostStages)) {
          unsigned before = channel.stages;
          channel.stages += channel.isInTensorMemory() ? before : 1;
          if (!fits(channel.isInTensorMemory(), blocks)) {
            channel.stages = before;
            break;
          }
        }

  unsigned fewest = mostStages;
  for (auto [channel, demand] : llvm::zip(channels, demands))
    if (demand.isMainLoad && channel.stages < fewest) {
      fewest = channel.stages;
      shortest = &channel;
    }
  return fewest;
}

/// A second block multiplies during the first one's start and end, unless an
/// outer loop already overlaps those.
static bool gainsFromSecondBlock(tile::KernelOp kernel,
                                 ArrayRef<Channel> channels, Planner &planner) {
  constexpr unsigned leastStages = 3;
  return !kernel.getOccupancy() &&
         estimateRegisters(kernel) <= countRegistersPerThread(kernel, 2) &&
         llvm::none_of(channels,
                       [](const Channel &channel) {
                         return channel.isInTensorMemory() &&
                                channel.passages[0]
                                    .buffers[0]
                                    ->getParentOfType<LoopLikeOpInterface>();
                       }) &&
         planner.plan(2) >= leastStages;
}

Room tilegpu::formChannels(tile::KernelOp kernel) {
  if (!kernel.getWarpRoles())
    return Room::Enough;
  // The consumers go on alone after the last thing that another role has a part
  // in.
  SmallVector<Operation *> shared;
  kernel.walk([&](Operation *op) {
    auto buffer = dyn_cast<AllocOp>(op);
    if (getRoles(op) != Role::Consumer)
      shared.push_back(op);
    else if (buffer && llvm::any_of(getAccessors(buffer), [](Operation *user) {
               return getRoles(user) != Role::Consumer;
             }))
      shared.append(getAccessors(buffer));
  });
  ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
  b.setInsertionPointAfter(findSpan(shared, &kernel.front()).second);
  auto join = JoinOp::create(b);

  SharedLifetimes lifetimes(kernel);
  SmallVector<Channel> channels = findChannels(kernel, lifetimes);
  Planner planner(kernel, join, channels, lifetimes);
  if (gainsFromSecondBlock(kernel, channels, planner))
    kernel.setOccupancy(2);
  std::optional<unsigned> stages =
      planner.plan(kernel.getOccupancy().value_or(1));
  if (stages == 1U)
    tile::missed(planner.shortest->passages[0].buffers[0],
                 "This load waits for the product before it because shared "
                 "memory has room for only one stage. Use smaller tiles.");

  for (Channel &channel : channels)
    channel.build(kernel, join);
  if (!stages)
    return Room::TooLittle;
  return stages == 1U ? Room::NoneForOverlap : Room::Enough;
}

namespace {

struct FormChannelsPass : tilegpu::impl::FormChannelsBase<FormChannelsPass> {
  void runOnOperation() override { formChannels(getOperation()); }
};

} // namespace
