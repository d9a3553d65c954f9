// Control flow. Scalars and arrays cross a region's boundary as LLVM values. A
// tile has a buffer there, its *home*, which whoever passes it fills.

#include "Loops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace llvm;
namespace scf = mlir::scf;

namespace tilec::tilecpu {

/// One buffer for each tile in a list of values.
using Homes = SmallVector<Buffer>;

static auto getTiles(mlir::ValueRange values) {
  return to_vector(make_filter_range(values, isTile));
}

/// Those of `values`, which come after `skipped` others among the offsets.
static Homes getHomes(Emission &e, mlir::Operation *op, mlir::ValueRange values,
                      size_t skipped = 0) {
  Homes homes;
  for (mlir::Value tile : getTiles(values))
    homes.push_back(e.getBuffer(op, skipped + homes.size(), tile));
  return homes;
}

/// Passes `values` on: fills the homes, and returns all that is no tile.
static Values send(Emission &e, mlir::ValueRange values, const Homes &homes) {
  for (auto [tile, home] : zip_equal(getTiles(values), homes))
    if (const Buffer *at = e.findBuffer(tile); !at || at->offset != home.offset)
      emitFill(e, tile, home);
  Values flat;
  for (mlir::Value value : values) {
    if (isa<tile::ArrayType>(value.getType()))
      flat.append(e.arrays.at(value).flatten());
    else if (!isTile(value))
      flat.push_back(e.scalars.at(value));
  }
  return flat;
}

/// The inverse of `send`.
static void receive(Emission &e, mlir::ValueRange values, ValuesRef flat,
                    ArrayRef<Buffer> homes) {
  for (mlir::Value value : values) {
    if (auto type = dyn_cast<tile::ArrayType>(value.getType()))
      e.arrays[value] = takeArray(type, flat);
    else if (isTile(value))
      e.buffers[value] = homes.consume_front();
    else
      e.scalars[value] = flat.consume_front();
  }
}

static Values emitBody(Emission &e, mlir::Block &block, const Homes &homes) {
  emitBlock(e, block);
  return send(e, block.back().getOperands(), homes);
}

static void emitFor(Emission &e, scf::ForOp op) {
  IRBuilderBase &b = e.b;
  Homes homes = getHomes(e, op, op.getResults());
  Values initial = send(e, op.getInitArgs(), homes);
  // Flipping the sign bit turns an unsigned order into the signed one.
  auto flip = [&](Value *bound) {
    if (!op.getUnsignedCmp())
      return bound;
    return b.CreateXor(
        bound, APInt::getSignMask(bound->getType()->getIntegerBitWidth()));
  };
  Value *lower = flip(e.scalars.at(op.getLowerBound()));
  Value *upper = flip(e.scalars.at(op.getUpperBound()));
  Values results =
      tilec::emitFor(b, lower, upper, e.scalars.at(op.getStep()), initial,
                     [&](Value *index, ValuesRef carried) {
                       e.scalars[op.getInductionVar()] = flip(index);
                       receive(e, op.getRegionIterArgs(), carried, homes);
                       return emitBody(e, *op.getBody(), homes);
                     });
  receive(e, op.getResults(), results, homes);
}

static void emitIf(Emission &e, scf::IfOp op) {
  Homes homes = getHomes(e, op, op.getResults());
  Values results = tilec::emitIf(
      e.b, e.scalars.at(op.getCondition()),
      [&] { return emitBody(e, *op.thenBlock(), homes); },
      [&] {
        return op.elseBlock() ? emitBody(e, *op.elseBlock(), homes) : Values();
      });
  receive(e, op.getResults(), results, homes);
}

static void emitWhile(Emission &e, scf::WhileOp op) {
  Homes after = getHomes(e, op, op.getResults());
  Homes before = getHomes(e, op, op.getBeforeArguments(), after.size());
  Values results = tilec::emitWhile(
      e.b, send(e, op.getInits(), before),
      [&](ValuesRef carried) {
        receive(e, op.getBeforeArguments(), carried, before);
        emitBlock(e, *op.getBeforeBody());
        scf::ConditionOp condition = op.getConditionOp();
        Values tested = {e.scalars.at(condition.getCondition())};
        tested.append(send(e, condition.getArgs(), after));
        return tested;
      },
      [&](ValuesRef forwarded) {
        receive(e, op.getAfterArguments(), forwarded, after);
        return emitBody(e, *op.getAfterBody(), before);
      });
  receive(e, op.getResults(), results, after);
}

void emitControlFlow(Emission &e, mlir::Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    emitFor(e, loop);
  else if (auto branch = dyn_cast<scf::IfOp>(op))
    emitIf(e, branch);
  else
    emitWhile(e, cast<scf::WhileOp>(op));
}

void emitArraySelect(Emission &e, mlir::Operation *op) {
  Value *condition = e.scalars.at(op->getOperand(0));
  Values chosen = send(e, op->getOperand(1), {});
  for (auto [first, second] : zip_equal(chosen, send(e, op->getOperand(2), {})))
    first = e.b.CreateSelect(condition, first, second);
  receive(e, op->getResults(), chosen, {});
}

} // namespace tilec::tilecpu
