#include "Channel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

constexpr StringLiteral stagesName = "tilegpu.wanted_stages";
constexpr StringLiteral mainName = "tilegpu.main_load";

/// Blackwell multiplies a stage in a fifth of the time that it takes to arrive.
constexpr unsigned stagesOfLoads = 6;
/// One to work on for each party.
constexpr unsigned stagesOfOthers = 2;

std::optional<unsigned>
tilegpu::findHintedStages(tile::AccessOpInterface load) {
  std::optional<uint32_t> latency =
      load.isScattered() ? cast<tile::GatherOp>(load).getLatency()
                         : cast<tile::LoadOp>(load).getLatency();
  return latency ? std::optional(1 + llvm::divideCeil(*latency, 2U))
                 : std::nullopt;
}

void tilegpu::setWantedStages(AllocOp buffer, tile::AccessOpInterface load,
                              bool isMain) {
  Builder b(buffer);
  buffer->setAttr(stagesName,
                  b.getI32IntegerAttr(
                      int32_t(findHintedStages(load).value_or(stagesOfLoads))));
  if (isMain)
    buffer->setAttr(mainName, b.getUnitAttr());
}

std::optional<Passage> Passage::find(AllocOp buffer,
                                     const SharedLifetimes &lifetimes) {
  SmallVector<Operation *> ops = getAccessors(buffer);
  if (llvm::all_of(
          ops, [](Operation *op) { return getRoles(op) == Role::Consumer; }))
    return std::nullopt;
  llvm::sort(ops, [&](Operation *a, Operation *b) {
    return lifetimes.getTime(a).begin < lifetimes.getTime(b).begin;
  });
  bool isSum = llvm::any_of(ops, [&](Operation *op) {
    auto product = dyn_cast<TensorMmaOp>(op);
    return product && getAllocation(product.getAcc()) == buffer;
  });

  Passage passage{{buffer}};
  for (Operation *op : ops) {
    unsigned party =
        isSum ? getRoles(op) != getRoles(ops.front()) : op != ops.front();
    passage.accesses.push_back({op, party});
    passage.parties[party] = passage.parties[party] | getRoles(op);
    if (auto load = dyn_cast<TMALoadOp>(op))
      passage.sharedBy = load.getSharedBy();
  }
  // Only the consumers' wait shows that sums which no one reads are done.
  if (passage.parties[1] == Role::None)
    passage.parties[1] = Role::Consumer;
  passage.life = lifetimes.getLife(buffer);
  auto wanted = buffer->getAttrOfType<IntegerAttr>(stagesName);
  passage.wantedStages = wanted ? wanted.getInt() : stagesOfOthers;
  passage.isMainLoad = buffer->hasAttr(mainName);
  return passage;
}

/// The operations of `block` that are or hold accesses, each with a bit for the
/// parties of those.
static llvm::MapVector<Operation *, unsigned>
findSteps(ArrayRef<Passage::Access> accesses, Block *block) {
  llvm::MapVector<Operation *, unsigned> steps;
  for (auto [op, party] : accesses)
    if (Operation *outer = block->findAncestorOpInBlock(*op))
      steps[outer] |= 1U << party;
  return steps;
}

constexpr unsigned bothParties = 3;

bool Passage::isOneTrip() const {
  auto steps = findSteps(accesses, getBlock());
  auto parties = llvm::make_second_range(steps);
  return llvm::is_sorted(parties) && !llvm::is_contained(parties, bothParties);
}

bool Passage::absorb(const Passage &other) {
  if (getBlock() != other.getBlock() || parties != other.parties ||
      accesses.back().op != other.accesses.back().op || !isOneTrip() ||
      !other.isOneTrip() ||
      isInTensorMemory(buffers[0]) !=
          isInTensorMemory(AllocOp(other.buffers[0])))
    return false;
  Passage both = *this;
  both.accesses.append(other.accesses);
  auto isEarlier = [&](Access a, Access b) {
    return getBlock()->findAncestorOpInBlock(*a.op)->isBeforeInBlock(
        getBlock()->findAncestorOpInBlock(*b.op));
  };
  for (auto *next = both.accesses.begin(); next != both.accesses.end(); ++next)
    std::rotate(std::upper_bound(both.accesses.begin(), next, *next, isEarlier),
                next, next + 1);
  // Sums are handed over on their own.
  if (!both.isOneTrip() || bitEnumContainsAny(parties[0], issuers) ||
      llvm::count_if(both.accesses, [](Access each) {
        return each.party == 0;
      }) != std::ssize(buffers) + 1)
    return false;
  both.buffers.append(other.buffers);
  both.sharedBy |= other.sharedBy;
  both.wantedStages = std::max(wantedStages, other.wantedStages);
  both.isMainLoad |= other.isMainLoad;
  *this = both;
  return true;
}

bool Channel::accepts(const Passage &next) const {
  const Passage &last = passages.back();
  auto isAlike = [](AllocOp a, AllocOp b) {
    return a.getBytes() == b.getBytes() &&
           tilegpu::isInTensorMemory(a) == tilegpu::isInTensorMemory(b);
  };
  auto isForProducts = [](const Passage &passage) {
    return llvm::any_of(passage.accesses, [](Passage::Access each) {
      return isa<TensorMmaOp>(each.op);
    });
  };
  return last.life.end <= next.life.begin && last.parties == next.parties &&
         last.sharedBy == next.sharedBy &&
         last.isOneTrip() == next.isOneTrip() &&
         isForProducts(last) == isForProducts(next) &&
         llvm::equal(last.buffers, next.buffers, isAlike);
}

uint64_t Channel::getStageBytes() const {
  uint64_t bytes = 0;
  for (AllocOp buffer : passages[0].buffers)
    bytes += buffer.getBytes();
  return bytes;
}

namespace {

/// Where a stage is. It only ever goes round these, in order, so no party can
/// get ahead of the other by more than an mbarrier can tell.
enum State : uint8_t { ToFirst, WithFirst, ToSecond, WithSecond };

/// Places the handovers of one passage.
struct Weaver {
  Arrival getArrival(Role role, unsigned party) const {
    if (role == Role::Copier && party == 0)
      return Arrival::Copies;
    return bitEnumContainsAny(role, issuers) && hasProducts ? Arrival::Products
                                                            : Arrival::Threads;
  }

  void acquire(unsigned party);
  void release(unsigned party);
  /// Releases at the insertion point, and does all else in front of `next`, if
  /// there is one.
  void advance(State &state, State wanted, Operation *next);
  /// `block` starts, at the insertion point, and ends in the state `resting`.
  void weave(Block *block, State resting);

  ImplicitLocOpBuilder &b;
  const Passage &passage;
  Value mbarriers;
  ValueRange buffers;
  bool hasProducts;
  bool isPaired;
  Value stage;
};

} // namespace

void Weaver::acquire(unsigned party) {
  for (Role role : listRoles(passage.parties[party])) {
    setRoles(AcquireOp::create(b, mbarriers, stage, buffers, party,
                               isPaired && getArrival(role, party) ==
                                               Arrival::Products),
             role);
    if (passage.parties[0] == Role::Copier && party == 1 &&
        llvm::any_of(passage.accesses, [&](Passage::Access each) {
          return getRoles(each.op) == role &&
                 each.op->hasTrait<UsesAsyncProxy>();
        }))
      setRoles(FenceOp::create(b), role);
  }
}

void Weaver::release(unsigned party) {
  for (Role role : listRoles(passage.parties[party])) {
    if (role != Role::Loader || party == 1) {
      Arrival after = getArrival(role, party);
      setRoles(ReleaseOp::create(
                   b, mbarriers, stage, buffers, party, after,
                   passage.sharedBy |
                       unsigned(isPaired && after == Arrival::Products)),
               role);
      continue;
    }
    auto issue = TMAIssueOp::create(b, mbarriers, stage,
                                    getConstant(b, 1, b.getI1Type()));
    setRoles(issue, role);
    Block &body = issue.getRegion().emplaceBlock();
    for (auto [op, own] : passage.accesses)
      if (own == party) {
        clearRoles(op);
        op->moveBefore(&body, body.end());
      }
  }
}

void Weaver::advance(State &state, State wanted, Operation *next) {
  for (; state != wanted; state = State((state + 1) % 4)) {
    if (state % 2 == 1) {
      release(state / 2);
      continue;
    }
    if (next)
      b.setInsertionPoint(next);
    acquire(state / 2);
  }
}

void Weaver::weave(Block *block, State resting) {
  State state = resting;
  for (auto [op, parties] : findSteps(passage.accesses, block)) {
    auto within =
        llvm::filter_to_vector(passage.accesses, [&](Passage::Access each) {
          return op->isAncestor(each.op);
        });
    unsigned first = within.front().party, last = within.back().party;
    auto wanted = State((2 * first) + (first == last ? 1 : 0));
    advance(state, wanted, op);
    if (parties == bothParties)
      for (Region &region : op->getRegions())
        for (Block &inner : region) {
          b.setInsertionPointToStart(&inner);
          weave(&inner, wanted);
        }
    b.setInsertionPointAfter(op);
  }
  advance(state, resting, nullptr);
}

static int32_t countArrivals(Role roles, unsigned party,
                             tile::KernelOp kernel) {
  unsigned count = 0;
  for (Role role : listRoles(roles))
    count += role == Role::Consumer ? *kernel.getNumWarps()
             : role == Role::Copier
                 ? groupWarps * (party == 0 ? getTarget(kernel).getLanes() : 1)
                 : 1;
  return int32_t(count);
}

void Channel::build(tile::KernelOp kernel, JoinOp join) {
  const Passage &first = passages.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(first.buffers[0]->getLoc(),
                                              &kernel.front());
  SmallVector<Value> rings;
  for (AllocOp buffer : first.buffers)
    rings.push_back(AllocOp::create(b, buffer.getType(), stages));
  Value mbarriers = AllocOp::create(b, getMBarrierType(b.getContext()), stages);
  bool hasProducts = llvm::any_of(first.accesses, [](Passage::Access each) {
    return isa<TensorMmaOp>(each.op);
  });
  bool inPairs = hasProducts && isPaired(kernel);
  auto countRelays = [&](Role roles) {
    return inPairs ? std::popcount(uint32_t(roles & issuers)) : 0;
  };
  ChannelOp::create(
      b, mbarriers,
      ArrayRef{countArrivals(first.parties[1], 1, kernel)
                   << std::popcount(first.sharedBy),
               countArrivals(first.parties[0], 0, kernel)},
      ArrayRef{countRelays(first.parties[0]), countRelays(first.parties[1])});

  auto start = [&](const Passage &passage, Role roles) {
    auto stage = NextStageOp::create(b, mbarriers);
    setRoles(stage, roles);
    return Weaver{b, passage, mbarriers, rings, hasProducts, inPairs, stage};
  };
  for (const Passage &passage : passages) {
    b.setInsertionPoint(passage.buffers[0]);
    Weaver weaver = start(passage, passage.parties[0] | passage.parties[1]);
    for (auto [buffer, ring] : llvm::zip(passage.buffers, rings)) {
      for (Operation *user : llvm::make_early_inc_range(buffer->getUsers()))
        if (auto view = dyn_cast<StageOp>(user))
          view->setOperands({ring, weaver.stage});
      buffer->replaceAllUsesWith(
          StageOp::create(b, AllocOp(buffer).getType(), ring, weaver.stage));
    }
    weaver.weave(passage.getBlock(), ToFirst);
  }

  // The last releases must land before the block ends.
  b.setInsertionPoint(join);
  auto bound = [&](int64_t value) {
    return getConstant(b, value, b.getI32Type());
  };
  std::array bounds = {bound(0), bound(stages), bound(1)};
  b.setInsertionPointToStart(
      scf::ForOp::create(b, bounds[0], bounds[1], bounds[2]).getBody());
  start(first, first.parties[0]).acquire(0);

  for (const Passage &passage : passages)
    for (AllocOp buffer : passage.buffers)
      buffer.erase();
}
