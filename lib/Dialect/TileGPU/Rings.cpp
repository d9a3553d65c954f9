// The ways to bring a loop's operands in early.

#include "Feed.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;
using arith::CmpIPredicate;

static SmallVector<Value> allocateRings(LoopEditor &editor, Feeds feeds,
                                        unsigned stages) {
  editor.b.setInsertionPoint(editor.loop);
  return llvm::map_to_vector(feeds, [&](Feed &feed) -> Value {
    return AllocOp::create(editor.b, feed.getBuffer().getType(), stages);
  });
}

/// How many iterations `loop` has.
static Value countTurns(LoopEditor &editor) {
  ImplicitLocOpBuilder &b = editor.b;
  Value first = editor.loop.getLowerBound();
  Value end =
      b.createOrFold<arith::MaxSIOp>(editor.loop.getUpperBound(), first);
  return b.createOrFold<arith::CeilDivUIOp>(
      b.createOrFold<arith::SubIOp>(end, first), editor.loop.getStep());
}

/// With three stages:
///
///     open; fill(0), (1) and (2)
///     for i:
///       await(i)
///       the product reads stage i, and finishes
///       fill(i + 3), by whichever warp gets here last
///     close
///
/// No warp waits for another, so one can multiply while another does not.
void tilegpu::copyInBulk(LoopEditor &editor, Feeds feeds, unsigned stages) {
  ImplicitLocOpBuilder &b = editor.b;
  scf::ForOp loop = editor.loop;
  SmallVector<Value> rings = allocateRings(editor, feeds, stages);
  Value signals = AllocOp::create(b, getSignalType(b.getContext()), stages);
  Value turns = countTurns(editor), depth = editor.getConstant(stages);

  auto fill = [&](Value counter, Value turn, Value stage, bool afterReaders) {
    Value enabled =
        b.createOrFold<arith::CmpIOp>(CmpIPredicate::ult, turn, turns);
    auto loads = llvm::map_to_vector(feeds, [&](Feed &feed) {
      return editor.cloneAt(cast<tile::LoadOp>(feed.load), counter);
    });
    auto op = FillOp::create(b, signals, turn, enabled, afterReaders);
    OpBuilder::InsertionGuard guard(b);
    b.createBlock(&op.getRegion());
    for (auto [feed, load, ring] : llvm::zip(feeds, loads, rings)) {
      CopyBulkOp::create(b, load.getLoc(), load.getArray(), load.getIndices(),
                         StageOp::create(b, feed.getLoadView(), ring, stage));
      load.erase();
    }
  };
  OpenOp::create(b, signals);
  auto prologue = scf::ForOp::create(b, editor.getConstant(0), depth,
                                     editor.getConstant(1));
  b.setInsertionPointToStart(prologue.getBody());
  Value early = prologue.getInductionVar();
  fill(b.createOrFold<arith::AddIOp>(
           b.createOrFold<arith::MulIOp>(early, loop.getStep()),
           loop.getLowerBound()),
       early, early, /*afterReaders=*/false);

  b.setInsertionPointToStart(loop.getBody());
  Value counter = loop.getInductionVar();
  Value turn = b.createOrFold<arith::DivUIOp>(
      b.createOrFold<arith::SubIOp>(counter, loop.getLowerBound()),
      loop.getStep());
  Value stage = arith::RemUIOp::create(b, turn, depth);
  MmaOp product = feeds.front().getProduct();
  b.setInsertionPoint(product);
  AwaitOp::create(b, signals, turn);
  b.setInsertionPointAfter(*product->user_begin());
  fill(editor.advance(counter, int(stages)),
       arith::AddIOp::create(b, turn, depth), stage, /*afterReaders=*/true);

  for (auto [feed, ring] : llvm::zip(feeds, rings))
    feed.replaceWithStage(ring, stage);
  b.setInsertionPointAfter(loop);
  CloseOp::create(b, signals);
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
void tilegpu::copyAsync(LoopEditor &editor, Feeds feeds, unsigned stages) {
  ImplicitLocOpBuilder &b = editor.b;
  SmallVector<Value> rings = allocateRings(editor, feeds, stages);
  auto start = [&](Value counter, Value stage) {
    Value enabled = editor.isInRange(counter);
    for (auto [feed, ring] : llvm::zip(feeds, rings)) {
      Operation *load = editor.cloneAt(feed.load, counter);
      Value target = StageOp::create(b, feed.getLoadView(), ring, stage);
      Block &body =
          CopyAsyncOp::create(b, target, enabled).getRegion().emplaceBlock();
      load->moveBefore(&body, body.end());
      OpBuilder inside = OpBuilder::atBlockEnd(&body);
      YieldOp::create(inside, load->getLoc(), load->getResult(0));
    }
    CommitOp::create(b);
  };
  int ahead = int(stages) - 1;
  for (int stage = 0; stage < ahead; ++stage)
    start(editor.advance(editor.loop.getLowerBound(), stage),
          editor.getConstant(stage));
  Value first = editor.getConstant(0), last = editor.getConstant(ahead),
        one = editor.getConstant(1);
  ArrayRef<BlockArgument> carried = editor.carry({first, last});
  BlockArgument filled = carried[0], freed = carried[1];

  b.setInsertionPointToStart(editor.loop.getBody());
  WaitOp::create(b, rings, ahead - 1);
  start(editor.advance(editor.loop.getInductionVar(), ahead), freed);
  Value wraps = arith::CmpIOp::create(b, CmpIPredicate::eq, filled, last);
  editor.setNext(
      filled, arith::SelectOp::create(b, wraps, first,
                                      arith::AddIOp::create(b, filled, one)));
  editor.setNext(freed, filled);

  for (auto [feed, ring] : llvm::zip(feeds, rings))
    feed.replaceWithStage(ring, filled);
  b.setInsertionPointAfter(editor.loop);
  WaitOp::create(b, rings, 0);
}

/// The load of the iteration at `counter`. Past the last iteration a gather is
/// checked like any other and goes unused, and a tile's load reads nothing.
static Value loadAt(LoopEditor &editor, Feed &feed, Value counter) {
  Operation *op = editor.cloneAt(feed.load, counter);
  if (auto load = dyn_cast<tile::LoadOp>(op);
      load && !load.getIndices().empty()) {
    OpBuilder::InsertionGuard guard(editor.b);
    editor.b.setInsertionPoint(op);
    OpOperand &index = load.getIndicesMutable()[0];
    index.set(arith::SelectOp::create(
        editor.b, editor.isInRange(counter), index.get(),
        editor.getConstant(-1, index.get().getType())));
  }
  return op->getResult(0);
}

/// As `copyAsync` with two stages, where a copy is a load and, an iteration
/// later, a write:
///
///     write(load(0)); r = load(1)
///     for i:
///       wait; write(r) to the stage that iteration i - 1 read; r = load(i + 2)
///       products read stage i
void tilegpu::alternate(LoopEditor &editor, Feeds feeds) {
  ImplicitLocOpBuilder &b = editor.b;
  SmallVector<Value> rings = allocateRings(editor, feeds, 2);
  auto write = [&](size_t i, Value tile, Value stage) {
    WriteOp::create(
        b, tile, StageOp::create(b, feeds[i].getLoadView(), rings[i], stage));
  };
  auto loadAll = [&](Value counter) {
    return llvm::map_to_vector(
        feeds, [&](Feed &feed) { return loadAt(editor, feed, counter); });
  };
  Value first = editor.loop.getLowerBound(), zero = editor.getConstant(0),
        one = editor.getConstant(1);
  for (auto [i, tile] : llvm::enumerate(loadAll(first)))
    write(i, tile, zero);
  SmallVector<Value> initial = loadAll(editor.advance(first, 1));
  initial.push_back(zero);
  ArrayRef<BlockArgument> carried = editor.carry(initial);

  b.setInsertionPointToStart(editor.loop.getBody());
  WaitOp::create(b, rings, 0);
  Value other = arith::XOrIOp::create(b, carried.back(), one);
  editor.setNext(carried.back(), other);
  for (auto [i, tile] : llvm::enumerate(carried.drop_back()))
    write(i, tile, other);
  for (auto [i, tile] : llvm::enumerate(
           loadAll(editor.advance(editor.loop.getInductionVar(), 2))))
    editor.setNext(carried[i], tile);

  for (auto [feed, ring] : llvm::zip(feeds, rings))
    feed.replaceWithStage(ring, carried.back());
  b.setInsertionPointAfter(editor.loop);
  WaitOp::create(b, rings, 0);
}

/// The next tile is loaded as soon as this one has left the registers.
void tilegpu::loadAhead(LoopEditor &editor, Feed &feed) {
  editor.b.setInsertionPoint(editor.loop);
  BlockArgument current = editor.carry(
      editor.cloneAt(feed.load, editor.loop.getLowerBound())->getResults())[0];
  editor.b.setInsertionPointAfter(feed.write);
  Value next = editor.advance(editor.loop.getInductionVar(), 1);
  editor.setNext(current, loadAt(editor, feed, next));
  feed.load->getResult(0).replaceAllUsesWith(current);
  feed.load->erase();
}
