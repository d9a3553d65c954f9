#include "Scalars.h"
#include "tilec/Dialect/TileCPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

namespace tilec::tilecpu {
#define GEN_PASS_DEF_PLANCACHING
#include "tilec/Dialect/TileCPU/Passes.h.inc"
} // namespace tilec::tilecpu

using namespace mlir;
using namespace tilec;
using namespace tilec::tilecpu;
using arith::CmpIPredicate;

/// Indices are rarely deeper than this, and it bounds the search.
constexpr unsigned maxDepth = 32;

namespace {
/// The values of scalars, and of the first elements of tiles, at another time.
/// What cannot be computed ahead, such as a loaded index, stands still.
class Forecast {
public:
  explicit Forecast(Scalars &scalars) : scalars(scalars) {}

  /// Moves on to the next iteration of `loop`, or to its first.
  void advance(scf::ForOp loop);
  void restart(scf::ForOp loop);
  /// Moves on to the block that this thread is likely to run next.
  void advanceBlock() { isNextBlock = true; }

  /// In bytes, from the start of the kernel's array.
  Value findAddress(tile::AccessOpInterface op);

private:
  Value find(Value value, unsigned depth = 0);
  Value compute(Value value, unsigned depth);
  Value findNextBlock(unsigned axis);

  Scalars &scalars;
  bool isNextBlock = false;
  DenseMap<Value, Value> known;
};
} // namespace

void Forecast::advance(scf::ForOp loop) {
  known[loop.getInductionVar()] =
      scalars.build<arith::AddIOp>(loop.getInductionVar(), loop.getStep());
  for (auto [carried, next] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getYieldedValues()))
    if (auto sum = next.getDefiningOp<arith::AddIOp>();
        sum && !isTile(next) && sum.getLhs() == carried)
      known[carried] = next;
}

void Forecast::restart(scf::ForOp loop) {
  Value first = find(loop.getLowerBound());
  known[loop.getInductionVar()] = first;
  for (auto [carried, initial] :
       llvm::zip_equal(loop.getRegionIterArgs(), loop.getInitArgs())) {
    if (carried.getType().isInteger()) {
      first = find(initial);
      known[carried] = first;
    }
  }
}

Value Forecast::findNextBlock(unsigned axis) {
  Value next = scalars.build<tile::BlockIdOp>(axis),
        zero = scalars.getConstant(0), step = scalars.getConstant(1);
  if (axis != 0)
    step = scalars.build<arith::SelectOp>(
        scalars.build<arith::CmpIOp>(CmpIPredicate::eq, findNextBlock(axis - 1),
                                     zero),
        step, zero);
  next = scalars.build<arith::AddIOp>(next, step);
  return scalars.build<arith::SelectOp>(
      scalars.build<arith::CmpIOp>(CmpIPredicate::eq, next,
                                   scalars.build<tile::NumBlocksOp>(axis)),
      zero, next);
}

Value Forecast::compute(Value value, unsigned depth) {
  Operation *op = value.getDefiningOp();
  Type element = getElementTypeOrSelf(value);
  if (auto id = dyn_cast_if_present<tile::BlockIdOp>(op))
    return isNextBlock ? findNextBlock(id.getAxis()) : value;
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return scalars.getConstant(constant.getSExtValue(), element);
  if (op && depth < maxDepth) {
    if (isView(op) || isa<tile::SplatOp, BufferOp>(op))
      return find(op->getOperand(0), depth + 1);
    if (isa<arith::ArithDialect>(op->getDialect()) &&
        llvm::all_of(op->getOperands(), [](Value operand) {
          return getElementTypeOrSelf(operand).isInteger();
        })) {
      auto operands =
          llvm::map_to_vector(op->getOperands(), [&](Value operand) {
            return find(operand, depth + 1);
          });
      return llvm::equal(operands, op->getOperands())
                 ? value
                 : scalars.rebuild(op, operands);
    }
  }
  return isTile(value) ? scalars.getConstant(0, element) : value;
}

Value Forecast::find(Value value, unsigned depth) {
  if (Value found = known.lookup(value))
    return found;
  Value result = compute(value, depth);
  return known[value] = result;
}

Value Forecast::findAddress(tile::AccessOpInterface op) {
  Type i64 = IntegerType::get(op.getContext(), 64);
  Value address = scalars.getConstant(0, i64);
  auto add = [&](Value index, Value stride, int64_t factor, Value array) {
    factor *= tile::getElementBytes(
        cast<tile::ArrayType>(array.getType()).getElementType());
    stride = scalars.build<arith::MulIOp>(scalars.resize(stride, 64),
                                          scalars.getConstant(factor, i64));
    address = scalars.build<arith::AddIOp>(
        address,
        scalars.build<arith::MulIOp>(scalars.resize(find(index), 64), stride));
  };
  for (auto [axis, index] : llvm::enumerate(op.getIndices()))
    add(index, scalars.getStride(op.getArray(), axis),
        op.countsElements() ? 1 : getShape(op.getMovedTile())[axis],
        op.getArray());
  for (auto part = op.getArray().getDefiningOp<tile::SubarrayOp>(); part;
       part = part.getSource().getDefiningOp<tile::SubarrayOp>())
    add(part.getOffset(), scalars.getConstant(1), 1, part.getSource());
  return address;
}

/// How far `op` moves until it next runs, in bytes.
static Value findDistance(Scalars &scalars, tile::AccessOpInterface op) {
  auto loop = op->getParentOfType<scf::ForOp>();
  auto outer = loop ? loop->getParentOfType<scf::ForOp>() : loop;
  Forecast now(scalars), later(scalars);
  if (outer)
    later.advance(outer);
  else
    later.advanceBlock();
  if (loop)
    later.restart(loop);
  Value next = later.findAddress(op);
  if (loop) {
    Forecast soon(scalars);
    soon.advance(loop);
    Value goesOn = scalars.build<arith::CmpIOp>(
        CmpIPredicate::slt,
        scalars.build<arith::AddIOp>(loop.getInductionVar(), loop.getStep()),
        loop.getUpperBound());
    next = scalars.build<arith::SelectOp>(goesOn, soon.findAddress(op), next);
  }
  return scalars.build<arith::SubIOp>(next, now.findAddress(op));
}

/// The processor cannot foresee the next tile, since each of its rows starts a
/// new stream. For each load that is worth fetching ahead, the nest that does.
static llvm::MapVector<Value, Operation *> findFetchers(tile::KernelOp kernel) {
  llvm::MapVector<Value, Operation *> fetchers;
  DenseMap<Value, Operation *> readers;
  kernel.walk([&](Operation *op) {
    if (!isa<BufferOp, PackOp, ProductOp, tile::ReduceOp, tile::ScanOp,
             tile::StoreOp, tile::ScatterOp>(op))
      return;
    Operation *host = getHost(op);
    // These take long enough to hide what is fetched for their operands.
    if (isa<PackOp, BufferOp>(op) && op->hasOneUse()) {
      Operation *user = *op->user_begin();
      if (user->getBlock() == op->getBlock() &&
          isa<ProductOp, tile::AtomicOp>(user))
        host = user;
    }
    for (Input input : getInputs(op->getOperands())) {
      Operation *access = getFusedOp(input.tile);
      if (!access || getAllBits(input.tile).count == 0 ||
          access->getParentOfType<scf::ForOp>() !=
              host->getParentOfType<scf::ForOp>())
        continue;
      bool isReread =
          readers.try_emplace(input.tile, host).first->second != host;
      bool hasRows =
          getInnermostBits(input.tile).count < getAllBits(input.tile).count;
      if (isa<ProductOp, tile::AtomicOp>(host)
              ? isa<tile::LoadOp>(access)
              : isReread || (hasRows && isa<tile::ReduceOp>(host)))
        fetchers[input.tile] = host;
    }
  });
  return fetchers;
}

/// Such stores are not ordered by a release, and drop the line from the cache,
/// where a read would want it.
static void markNontemporalStores(tile::KernelOp kernel) {
  if (tile::containsAny(kernel, tile::isSynchronizing))
    return;
  llvm::SmallSetVector<Value, 8> read;
  kernel.walk([&](Operation *op) {
    if (Value array = tile::getReadArray(op))
      read.insert(array);
  });
  kernel.walk([&](tile::AccessOpInterface op) {
    Value tile = op.getMovedTile();
    BitRange run = op.isScattered() ? getInnermostBits(tile)
                                    : getUnitStrideBits(tile, op.getArray());
    if (isa<tile::StoreOp, tile::ScatterOp>(*op) && run.first == 0 &&
        tile::getElementBytes(getElementTypeOrSelf(tile)) * run.getLength() >=
            lineBytes &&
        llvm::none_of(read, [&](Value array) {
          return tile::mayAlias(array, op.getArray());
        }))
      op->setAttr(nontemporalName, UnitAttr::get(op.getContext()));
  });
}

namespace {
struct PlanCachingPass : tilecpu::impl::PlanCachingBase<PlanCachingPass> {
  void runOnOperation() override {
    tile::KernelOp kernel = getOperation();
    if (failed(requireTarget(kernel)))
      return signalPassFailure();
    // Arm's cores bypass the cache by themselves.
    if (getTarget(kernel).getX86())
      markNontemporalStores(kernel);
    auto fetchers = findFetchers(kernel);
    if (fetchers.empty())
      return;
    Scalars scalars(kernel);
    for (auto [tile, host] : fetchers) {
      Value distance =
          findDistance(scalars, tile.getDefiningOp<tile::AccessOpInterface>());
      if (matchPattern(distance, m_Zero()) ||
          !scalars.isAvailable(distance, host))
        continue;
      ImplicitLocOpBuilder b(tile.getLoc(), host);
      PrefetchOp::create(b, tile, distance);
    }
  }
};
} // namespace
