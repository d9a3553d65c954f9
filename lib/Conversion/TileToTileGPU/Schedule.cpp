#include "BlockSplitting.h"
#include "Expansion.h"
#include "Instructions.h"
#include "tilec/Conversion/TileToTileGPU/Passes.h"
#include "tilec/Dialect/Tile/Remarks.h"
#include "tilec/Dialect/TileGPU/Passes.h"
#include "tilec/Dialect/TileGPU/Pressure.h"
#include "tilec/Dialect/TileGPU/Roles.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Threading.h"

namespace tilec {
#define GEN_PASS_DEF_SCHEDULEBLOCK
#include "tilec/Conversion/TileToTileGPU/Passes.h.inc"
} // namespace tilec

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

constexpr unsigned maxHalvings = 4;

/// Marks, while schedules are tried, the products that wgmma takes as written.
constexpr StringLiteral asyncName = "tilegpu.async";

namespace {
struct Schedule {
  unsigned warps;
  std::optional<uint32_t> occupancy;
  bool sharesOperands = false;
  bool usesTensorMemory = true;
};

/// What is wrong with a schedule, from the worst down.
struct Shortfall {
  bool losesScales = false;
  bool overflowsShared = false;
  /// Of the block, so that numbers of warps can be compared.
  unsigned missingRegisters = 0;
  bool losesInstruction = false;
  bool losesPipeline = false;

  auto operator<=>(const Shortfall &) const = default;
  bool isNone() const { return *this == Shortfall(); }

  std::string describe(TargetAttr target) const {
    if (losesScales)
      return "no instruction could take the scales";
    if (overflowsShared)
      return "shared memory would not hold the tiles";
    if (missingRegisters)
      return "registers would spill";
    return losesInstruction
               ? ("a product could not use " + nameFastest(target)).str()
               : "there would be no room to load operands ahead";
  }
};

enum class Way : uint8_t { Depth, LikelyAxis, OtherAxis };

struct Trial {
  Schedule schedule;
  Shortfall shortfall;
};
} // namespace

/// Leaves the kernel's target only those that no other instruction can replace.
static void dropTensorInstructions(tile::KernelOp kernel) {
  TargetAttr target = getTarget(kernel);
  auto others =
      llvm::filter_to_vector(target.getInstructions(), [](Attribute each) {
        auto instruction = cast<InstructionAttr>(each);
        return !instruction.getInTensorMemory() || instruction.getScales();
      });
  setTarget(kernel, cast<TargetAttr>(target.replaceImmediateSubElements(
                        {target.getFeatures(),
                         ArrayAttr::get(kernel.getContext(), others)},
                        {})));
}

static bool usesTensorMemory(tile::KernelOp kernel) {
  return containsAny(kernel, [&](Operation *op) {
    return isa<tile::MmaOp>(op) &&
           planProduct(cast<tile::MmaOp>(op), getBlockShape(kernel))
               .isInTensorMemory();
  });
}

static void apply(const Schedule &schedule, tile::KernelOp kernel) {
  kernel.setNumWarps(schedule.warps);
  kernel.setOccupancy(schedule.occupancy);
  if (schedule.sharesOperands)
    kernel->setAttr(sharedOperandsName, UnitAttr::get(kernel.getContext()));
  if (!schedule.usesTensorMemory)
    dropTensorInstructions(kernel);
  bool canHaveRoles = getTarget(kernel).has(Feature::WarpRoles) &&
                      schedule.warps % groupWarps == 0 &&
                      getBlockShape(kernel).getNumThreads() <= maxThreads / 2;
  kernel.setWarpRoles(canHaveRoles &&
                      (kernel.getWarpRoles() || usesTensorMemory(kernel)));
}

static Trial tryOut(const Schedule &schedule, tile::KernelOp original) {
  OwningOpRef<tile::KernelOp> kernel = original.clone();
  // Other threads of the context may be at work on other kernels.
  ScopedDiagnosticHandler dropRemarks(
      original.getContext(), [thread = llvm::get_threadid()](Diagnostic &) {
        return success(llvm::get_threadid() == thread);
      });
  apply(schedule, *kernel);
  Shortfall shortfall;
  kernel->walk([&](tile::MmaOp product) {
    InstructionAttr instruction =
        planProduct(product, getBlockShape(*kernel)).instruction;
    shortfall.losesInstruction |=
        product->hasAttr(asyncName) && !(instruction && instruction.isAsync());
    shortfall.losesScales |= !instruction && !product.getScales().empty();
  });
  if (shortfall.losesScales)
    return {schedule, shortfall};
  expandOperations(*kernel);
  assignLayouts(*kernel);
  splitReductions(*kernel);
  Room room = pipelineLoads(*kernel);
  placeInTensorMemory(*kernel);
  assignRoles(*kernel);
  room = std::max(room, formChannels(*kernel));
  shortfall.losesPipeline = room != Room::Enough;
  shortfall.overflowsShared =
      room == Room::TooLittle ||
      SharedLifetimes(*kernel).getPeak(*kernel) > countSharedPerBlock(*kernel);
  unsigned needed = estimateRegisters(*kernel);
  shortfall.missingRegisters =
      (needed - std::min(needed, countRegistersPerThread(*kernel))) *
      schedule.warps;
  return {schedule, shortfall};
}

/// The hint, the usual number, and from there to the fewest that can have all
/// of the block's share of the registers.
static SmallVector<unsigned> listWarps(tile::KernelOp kernel, unsigned blocks) {
  TargetAttr target = getTarget(kernel);
  llvm::SmallSetVector<unsigned, 4> warps;
  if (std::optional<uint32_t> hint = kernel.getNumWarps())
    warps.insert(std::min(*hint, maxThreads / target.getLanes()));
  unsigned full = llvm::bit_floor(
      std::max(target.getUnitRegisters() /
                   (blocks * target.getLanes() * target.getThreadRegisters()),
               1U));
  unsigned count = countUsualWarps(kernel);
  // Each thread of a product has much to keep beside its share of the tiles.
  if (count > full && !kernel.getOccupancy() &&
      containsAny(kernel, llvm::IsaPred<tile::MmaOp>) &&
      target.has(Feature::AsyncCopy))
    warps.insert(full);
  for (; count != full; count = count < full ? count * 2 : count / 2)
    warps.insert(count);
  warps.insert(full);
  return SmallVector<unsigned>(warps.getArrayRef());
}

/// The first schedule that lacks nothing, or else the one that lacks the least.
/// `first` is set to the one that follows the hints.
static Trial search(tile::KernelOp kernel, bool hasProducts,
                    Trial *first = nullptr, bool usesTensorMemory = true) {
  std::optional<Trial> best;
  auto consider = [&](const Schedule &schedule) {
    Trial trial = tryOut(schedule, kernel);
    if (!best && first)
      *first = trial;
    if (!best || trial.shortfall < best->shortfall)
      best = trial;
    return trial.shortfall;
  };
  for (std::optional<uint32_t> blocks = kernel.getOccupancy();;
       blocks = *blocks > 2 ? std::optional(*blocks * 3 / 4) : std::nullopt) {
    for (unsigned warps : listWarps(kernel, blocks.value_or(1))) {
      Shortfall shortfall =
          consider({warps, blocks, /*sharesOperands=*/false, usesTensorMemory});
      if (hasProducts &&
          (shortfall.missingRegisters || shortfall.losesPipeline))
        consider({warps, blocks, /*sharesOperands=*/true, usesTensorMemory});
      if (best->shortfall.isNone())
        return *best;
    }
    if (!blocks)
      return *best;
  }
}

/// Halves the tiles, each time in the way that leaves the least lacking, and
/// keeps the first of the kernels that lack the least. Returns how often.
static unsigned splitUntilItFits(tile::KernelOp kernel, Trial &best) {
  OwningOpRef<tile::KernelOp> current = kernel.clone();
  unsigned kept = 0;
  for (unsigned halvings = 1;
       halvings <= maxHalvings && !best.shortfall.isNone(); ++halvings) {
    OwningOpRef<tile::KernelOp> next;
    Trial least;
    // Along k first, which loads nothing twice.
    for (Way way : {Way::Depth, Way::LikelyAxis, Way::OtherAxis}) {
      OwningOpRef<tile::KernelOp> halved = current->clone();
      if (failed(way == Way::Depth
                     ? splitDepth(*halved)
                     : splitBlock(*halved, way == Way::OtherAxis)))
        continue;
      if (Trial trial = search(*halved, /*hasProducts=*/true);
          !next || trial.shortfall < least.shortfall) {
        least = trial;
        next = std::move(halved);
      }
      if (least.shortfall.isNone())
        break;
    }
    if (!next || best.shortfall < least.shortfall)
      break;
    current = std::move(next);
    if (least.shortfall < best.shortfall) {
      best = least;
      kept = halvings;
      kernel.getBody().takeBody(OwningOpRef(current->clone())->getBody());
    }
  }
  return kept;
}

static void schedule(tile::KernelOp kernel) {
  bool hasProducts = containsAny(kernel, llvm::IsaPred<tile::MmaOp>);
  std::optional<uint32_t> warps = kernel.getNumWarps(),
                          blocks = kernel.getOccupancy();
  if (!hasProducts && !warps && !blocks)
    return apply({countUsualWarps(kernel)}, kernel);

  kernel.walk([](tile::MmaOp product) {
    if (canBeAsync(product))
      product->setAttr(asyncName, UnitAttr::get(product.getContext()));
  });
  Trial wished, best = search(kernel, hasProducts, &wished);
  TargetAttr target = getTarget(kernel);
  std::string unsplit = best.shortfall.describe(target);
  if (hasProducts && !best.shortfall.isNone())
    if (unsigned halvings = splitUntilItFits(kernel, best))
      tile::missed(kernel,
                   llvm::formatv("Each block works through its tiles in {0} "
                                 "parts because otherwise {1}.",
                                 1 << halvings, unsplit));
  if (best.shortfall.overflowsShared && hasTensorMemory(target))
    if (Trial other =
            search(kernel, hasProducts, nullptr, /*usesTensorMemory=*/false);
        other.shortfall.overflowsShared < best.shortfall.overflowsShared) {
      tile::missed(
          kernel, "This kernel does not use tcgen05 because tensor memory or "
                  "shared memory would not hold its tiles. Use smaller tiles.");
      best = other;
    }
  apply(best.schedule, kernel);
  kernel.walk([](tile::MmaOp product) { product->removeAttr(asyncName); });

  auto explain = [&](StringRef name, uint32_t wanted, uint32_t given) {
    if (given != wanted)
      tile::missed(
          kernel,
          llvm::formatv("The hint {0}={1} gave way to {2} because {3}.", name,
                        wanted, given, wished.shortfall.describe(target)));
  };
  if (warps)
    explain("num_worker_warps", wished.schedule.warps, best.schedule.warps);
  if (blocks)
    explain("occupancy", *blocks, best.schedule.occupancy.value_or(1));
}

namespace {
struct ScheduleBlockPass : tilec::impl::ScheduleBlockBase<ScheduleBlockPass> {
  void runOnOperation() override {
    if (failed(requireTarget(getOperation())))
      return signalPassFailure();
    schedule(getOperation());
  }
};
} // namespace
