#include "Feed.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

std::optional<Feed> Feed::find(WriteOp write, LoopEditor &editor) {
  // The prologue of an inner loop's ring is no feed of this loop.
  if (write.getTarget().getDefiningOp<StageOp>())
    return std::nullopt;
  Feed feed{write.getValue().getDefiningOp(), write};
  for (;; feed.load = feed.load->getOperand(0).getDefiningOp()) {
    Operation *op = feed.load;
    if (!op || op->getBlock() != editor.loop.getBody() || !op->hasOneUse())
      return std::nullopt;
    if (isInvariantLoad(op, editor.loop))
      break;
    if (!isa<tile::ReshapeOp, tile::PermuteOp>(op) &&
        !op->hasTrait<OpTrait::Elementwise>())
      return std::nullopt;
    feed.path.push_back(op);
  }
  if (failed(editor.findProducers(feed.load)))
    return std::nullopt;
  return feed;
}

MmaOp Feed::getProduct() {
  auto users = getBuffer()->getUsers();
  auto found = llvm::find_if(users, llvm::IsaPred<MmaOp>);
  return found == users.end() ? MmaOp() : cast<MmaOp>(*found);
}

SharedType Feed::getLoadView() {
  LinearMap offsets = write.getTarget().getType().getOffsets();
  for (Operation *view : path)
    offsets = offsets(invertPermutation(getSourceMap(view)));
  return SharedType::get(load->getContext(), getTileType(load->getResult(0)),
                         offsets);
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

/// The host must know the array to describe it, and the copy engine does not
/// see the block's own stores in order.
static bool canCopyInBulk(Feed &feed) {
  auto load = dyn_cast<tile::LoadOp>(feed.load);
  MmaOp product = feed.getProduct();
  if (!load || !product || !product.isAsync() || load.getNoBulk())
    return false;
  auto kernel = load->getParentOfType<tile::KernelOp>();
  auto loop = cast<scf::ForOp>(load->getParentOp());
  return product->getBlock() == loop.getBody() &&
         loop.getStep().getType().isInteger(32) &&
         llvm::is_contained(kernel.getArguments(), load.getArray()) &&
         !tile::mayBeWritten(load.getArray(), kernel) &&
         findBox(load.getArray().getType(), feed.getLoadView());
}

/// An asynchronous copy moves whole words, and each of them once.
static bool canCopyAsync(Feed &feed) {
  Value tile = feed.load->getResult(0);
  LinearMap vector = getCopyVector(feed.load, feed.getLoadView());
  return !getLayout(tile).hasCopies() &&
         vector.getNumInputs() * tile::getElementBytes(tile.getType()) >= 4;
}

Feed::Means Feed::chooseMeans() {
  if (!getTarget(load).has(Feature::AsyncCopy) || !padsWithZero(load) ||
      !hasOnlyViews())
    return Means::Registers;
  if (canCopyInBulk(*this))
    return Means::Bulk;
  return canCopyAsync(*this) ? Means::Async : Means::Registers;
}

void Feed::replaceWithStage(Value ring, Value stage) {
  AllocOp buffer = getBuffer();
  OpBuilder builder(buffer);
  write.erase();
  buffer.getResult().replaceUsesWithIf(
      ring, [](OpOperand &use) { return isa<FinishOp>(use.getOwner()); });
  buffer.replaceAllUsesWith(
      StageOp::create(builder, buffer.getLoc(), ring.getType(), ring, stage)
          .getResult());
  buffer.erase();
  for (Operation *view : path)
    view->erase();
  load->erase();
}
