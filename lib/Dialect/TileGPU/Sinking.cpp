#include "tilec/Dialect/TileGPU/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

/// Moves `op` in front of the first of its users and of `obstacles`, and on
/// into a branch that has all of those users.
static void moveDown(Operation *op, ArrayRef<Operation *> obstacles) {
  while (!op->use_empty()) {
    Block *block = op->getBlock();
    SmallVector<Operation *> stops(op->getUsers());
    for (Operation *obstacle : obstacles)
      if (Operation *outer = block->findAncestorOpInBlock(*obstacle);
          outer && op->isBeforeInBlock(outer))
        stops.push_back(outer);
    Operation *first = findSpan(stops, block).first;
    op->moveBefore(first);
    Region *inner = llvm::find_if(first->getRegions(), [&](Region &region) {
      return llvm::all_of(op->getUsers(), [&](Operation *user) {
        return region.findAncestorOpInRegion(*user);
      });
    });
    if (!isa<scf::IfOp>(first) || inner == first->getRegions().end())
      return;
    op->moveBefore(&inner->front().front());
  }
}

void tilegpu::sink(ReadOp read) {
  llvm::SetVector<Operation *> chain;
  chain.insert(read);
  read->getBlock()->walk(
      ++read->getIterator(), read->getBlock()->end(), [&](Operation *op) {
        auto isOwn = [&](Value operand) {
          return chain.contains(operand.getDefiningOp());
        };
        auto isLight = [&](Value operand) {
          return !isTile(operand) || isOwn(operand) ||
                 isa_and_present<arith::ConstantOp, tile::SplatOp,
                                 tile::BroadcastOp>(
                     skipRenamings(operand).getDefiningOp());
        };
        if ((op->hasTrait<OpTrait::Elementwise>() ||
             isa<tile::BroadcastOp>(op) || renamesRegisters(op)) &&
            llvm::any_of(op->getOperands(), isOwn) &&
            llvm::all_of(op->getOperands(), isLight))
          chain.insert(op);
      });
  SmallVector<Operation *> writers =
      llvm::filter_to_vector(getAccessors(getAllocation(read.getSource())),
                             llvm::IsaPred<WriteOp, TensorMmaOp>);
  for (Operation *op : llvm::reverse(chain))
    moveDown(op, op == read ? ArrayRef(writers) : ArrayRef<Operation *>());
}
