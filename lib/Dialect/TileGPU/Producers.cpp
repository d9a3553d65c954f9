#include "Producers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace tilec;
using namespace tilec::tilegpu;

namespace {
/// Runs the loads of a group some iterations ahead of their loop.
class Producer {
public:
  Producer(LoopEditor &editor, SmallVector<Operation *> patterns)
      : editor(editor), b(editor.b), lookahead(editor.loop),
        loads(std::move(patterns)) {
    for (Operation *load : loads)
      if (!lookahead.add(load).empty())
        llvm::report_fatal_error("a load can no longer run ahead");
    state = lookahead.getInitialState();
  }
  Producer(LoopEditor &editor, const LoadGroup &group)
      : Producer(editor,
                 llvm::map_to_vector(group.loads, [](OperandLoad *load) {
                   return load->op.getOperation();
                 })) {}
  Producer(const Producer &) = delete;
  ~Producer() {
    for (Operation *load : loads)
      load->erase();
  }

  /// In front of the loop: the next iteration that has not been started.
  void startOne(function_ref<void(Iteration &)> build);
  /// The same for `count` of them, as a loop. Each gets its number, as an i32.
  void startMany(unsigned count, function_ref<void(Iteration &, Value)> build);
  /// Within the loop, at the insertion point: the rest.
  void keepAhead(function_ref<void(Iteration &)> build);

private:
  LoopEditor &editor;
  ImplicitLocOpBuilder &b;
  Lookahead lookahead;
  SmallVector<Operation *> loads;
  SmallVector<Value> state;
  unsigned started = 0;
};
} // namespace

void Producer::startOne(function_ref<void(Iteration &)> build) {
  b.setInsertionPoint(editor.loop);
  Value first = editor.loop.getLowerBound();
  Value number = editor.getConstant(started, first.getType());
  Value runs = started++ ? editor.reaches(number) : editor.isEntered();
  Iteration iteration(b, lookahead, editor.advance(first, number), state, runs);
  build(iteration);
  state = iteration.getNextState();
}

void Producer::startMany(unsigned count,
                         function_ref<void(Iteration &, Value)> build) {
  b.setInsertionPoint(editor.loop);
  Value first = editor.loop.getLowerBound();
  auto bounds = llvm::map_to_vector(std::array{0U, count, 1U}, [&](unsigned n) {
    return editor.getConstant(n, first.getType());
  });
  auto prologue = scf::ForOp::create(
      b, bounds[0], bounds[1], bounds[2], state,
      [](OpBuilder &inside, Location loc, Value, ValueRange carried) {
        scf::YieldOp::create(inside, loc, carried);
      });
  prologue->setAttr(prologueName, b.getUnitAttr());
  b.setInsertionPointToStart(prologue.getBody());
  Value number = prologue.getInductionVar();
  Iteration iteration(b, lookahead, editor.advance(first, number),
                      prologue.getRegionIterArgs(), editor.reaches(number));
  if (unsigned bits = first.getType().getIntOrFloatBitWidth(); bits != 32)
    number = bits > 32
                 ? Value(arith::TruncIOp::create(b, b.getI32Type(), number))
                 : arith::ExtUIOp::create(b, b.getI32Type(), number);
  build(iteration, number);
  prologue.getBody()->getTerminator()->setOperands(iteration.getNextState());
  state = prologue.getResults();
  started = count;
}

void Producer::keepAhead(function_ref<void(Iteration &)> build) {
  SmallVector<Value> carried = editor.carry(state);
  Value runs = editor.isFollowedBy(started);
  Iteration iteration(
      b, lookahead, editor.advance(editor.loop.getInductionVar(), int(started)),
      carried, runs);
  build(iteration);
  editor.setNext(carried, iteration.getNextState());
}

static SmallVector<Value> getBuffers(const LoadGroup &group) {
  return llvm::map_to_vector(
      group.loads, [](OperandLoad *load) -> Value { return load->buffer; });
}

static LoopEditor::Position setStages(LoopEditor &editor,
                                      const LoadGroup &group) {
  LoopEditor::Position position = editor.getPosition(group.getStages());
  for (OperandLoad *load : group.loads)
    load->setStage(position.stage);
  return position;
}

/// With three stages:
///
///     init; issue(0), (1) and (2)
///     for i:
///       wait(i)
///       the readers of stage i, to their end
///       issue(i + 3), by whichever warp gets here last
///     inval
///
/// No warp waits for another, so one can multiply while another does not.
void tilegpu::produceByTMA(LoopEditor &editor, const LoadGroup &group) {
  ImplicitLocOpBuilder &b = editor.b;
  LoopEditor::Position now = setStages(editor, group);
  b.setInsertionPoint(editor.loop);
  Value mbarriers =
      AllocOp::create(b, getMBarrierType(b.getContext()), group.getStages());
  Value always = arith::ConstantOp::create(b, b.getBoolAttr(true));
  MBarrierInitOp::create(b, mbarriers);

  auto issue = [&](Iteration &iteration, Value stage, bool afterReaders) {
    SmallVector<Value> conditions;
    for (OperandLoad *load : group.loads) {
      iteration.prepare(load->op);
      conditions.push_back(load->op->getParentOp() == editor.loop
                               ? always
                               : iteration.reaches(load->op));
    }
    // Coordinates that come from memory have all the readers' time to arrive.
    OpBuilder::InsertionGuard guard(b);
    if (afterReaders)
      b.setInsertionPointAfter(group.last);
    auto op = TMAIssueOp::create(
        b, mbarriers, stage,
        iteration.reaches(editor.loop.getBody()->getTerminator()),
        afterReaders);
    b.createBlock(&op.getRegion());
    for (auto [load, enabled] : llvm::zip(group.loads, conditions))
      TMALoadOp::create(b, load->op.getLoc(), load->op.getArray(),
                        llvm::map_to_vector(
                            load->op.getIndices(),
                            [&](Value index) { return iteration.get(index); }),
                        StageOp::create(b, load->type, load->buffer, stage),
                        enabled, load->op.countsElements());
  };
  b.setInsertionPoint(group.first);
  MBarrierWaitOp::create(b, mbarriers, now.stage, now.parity);

  Producer producer(editor, group);
  producer.startMany(group.getStages(), [&](Iteration &iteration, Value stage) {
    issue(iteration, stage, /*afterReaders=*/false);
  });
  b.setInsertionPointToStart(editor.loop.getBody());
  producer.keepAhead([&](Iteration &iteration) {
    issue(iteration, now.stage, /*afterReaders=*/true);
  });
  b.setInsertionPointAfter(editor.loop);
  MBarrierInvalOp::create(b, mbarriers);
}

void tilegpu::wrapInCopy(Operation *access, Value target, Value enabled) {
  ImplicitLocOpBuilder b(access->getLoc(), access);
  Block *body =
      b.createBlock(&CopyAsyncOp::create(b, target, enabled).getRegion());
  access->moveBefore(body, body->end());
  YieldOp::create(b, access->getResult(0));
}

static void startCopies(ImplicitLocOpBuilder &b, const LoadGroup &group,
                        Iteration &iteration, Value stage) {
  for (OperandLoad *load : group.loads) {
    Value enabled = iteration.reaches(load->op);
    Value target = StageOp::create(b, load->type, load->buffer, stage);
    wrapInCopy(iteration.clone(load->op), target, enabled);
  }
  CommitOp::create(b);
}

/// With three stages:
///
///     copy(0); commit; copy(1); commit
///     for i:
///       wait for all but one group
///       copy(i + 2) over the stage that iteration i - 1 read; commit
///       the readers of stage i
///     wait for all
///
/// One barrier after the wait then both publishes a stage and frees another.
void tilegpu::produceByCopies(LoopEditor &editor, const LoadGroup &group,
                              bool keepsPrevious) {
  ImplicitLocOpBuilder &b = editor.b;
  Value now = setStages(editor, group).stage;
  unsigned behind = keepsPrevious ? 2 : 1, ahead = group.getStages() - behind;
  Producer producer(editor, group);
  producer.startMany(ahead, [&](Iteration &iteration, Value stage) {
    startCopies(b, group, iteration, stage);
  });
  b.setInsertionPoint(editor.loop);
  SmallVector<Value> freed =
      editor.carry(llvm::map_to_vector(llvm::seq(behind), [&](unsigned age) {
        return editor.getConstant(ahead + age);
      }));
  editor.setNext(ValueRange(freed).drop_back(), ValueRange(freed).drop_front());
  editor.setNext(freed.back(), now);

  b.setInsertionPointToStart(editor.loop.getBody());
  WaitOp::create(b, getBuffers(group), ahead - 1, keepsPrevious);
  producer.keepAhead([&](Iteration &iteration) {
    startCopies(b, group, iteration, freed.front());
  });
  b.setInsertionPointAfter(editor.loop);
  WaitOp::create(b, getBuffers(group), 0);
}

/// Each group arrives while the others are read:
///
///     copy k(0); commit; copy v(0); commit
///     for i:
///       wait for all but one group; read k; copy k(i + 1); commit
///       wait for all but one group; read v; copy v(i + 1); commit
void tilegpu::produceByCopiesInTurn(LoopEditor &editor,
                                    ArrayRef<LoadGroup> groups) {
  ImplicitLocOpBuilder &b = editor.b;
  for (const LoadGroup &group : groups) {
    unsigned later = 0;
    for (const LoadGroup &other : groups)
      later += unsigned(&other > &group) +
               unsigned(other.last->isBeforeInBlock(group.first));
    b.setInsertionPoint(group.first);
    WaitOp::create(b, getBuffers(group), later);

    Value stage = setStages(editor, group).stage;
    Producer producer(editor, group);
    auto start = [&](Iteration &iteration) {
      startCopies(b, group, iteration, stage);
    };
    producer.startMany(1,
                       [&](Iteration &iteration, Value) { start(iteration); });
    b.setInsertionPointAfter(group.last);
    producer.keepAhead(start);
    b.setInsertionPointAfter(editor.loop);
    WaitOp::create(b, getBuffers(group), 0);
  }
}

/// As `produceByCopies`, where a copy is a load and, an iteration later, a
/// write:
///
///     write(load(0)); r = load(1)
///     for i:
///       wait; write(r) to the stage that iteration i - 1 read; r = load(i + 2)
///       products read stage i
void tilegpu::produceThroughRegisters(LoopEditor &editor,
                                      const LoadGroup &group) {
  ImplicitLocOpBuilder &b = editor.b;
  Value now = setStages(editor, group).stage;
  SmallVector<Value> tiles;
  auto loadAll = [&](Iteration &iteration) {
    tiles = llvm::map_to_vector(group.loads, [&](OperandLoad *load) -> Value {
      return iteration.cloneGuarded(load->op)->getResult(0);
    });
  };
  auto writeAll = [&](ValueRange values, Value stage) {
    for (auto [load, tile] : llvm::zip(group.loads, values))
      WriteOp::create(b, tile,
                      StageOp::create(b, load->type, load->buffer, stage));
  };
  Producer producer(editor, group);
  producer.startOne(loadAll);
  writeAll(tiles, editor.getConstant(0));
  producer.startOne(loadAll);
  SmallVector<Value> carried = editor.carry(tiles);

  b.setInsertionPointToStart(editor.loop.getBody());
  WaitOp::create(b, getBuffers(group), 0);
  writeAll(carried, arith::XOrIOp::create(b, now, editor.getConstant(1)));
  producer.keepAhead(loadAll);
  editor.setNext(carried, tiles);
  b.setInsertionPointAfter(editor.loop);
  WaitOp::create(b, getBuffers(group), 0);
}

/// After which the registers of `tile`, and of what is made from it on its way
/// to shared memory, are free.
static Operation *findLastUse(Value tile, Block *body) {
  llvm::SetVector<Operation *> reached(llvm::from_range, tile.getUsers());
  SmallVector<Operation *> uses(tile.getUsers());
  for (size_t i = 0; i < reached.size(); ++i) {
    Operation *op = reached[i];
    if (renamesRegisters(op) && llvm::is_contained(uses, op))
      llvm::append_range(uses, op->getUsers());
    if (isa<WriteOp>(op))
      uses.push_back(op);
    else if (isMemoryEffectFree(op))
      reached.insert_range(op->getUsers());
  }
  llvm::erase(uses, body->getTerminator());
  return findSpan(uses, body).second;
}

void tilegpu::loadAhead(LoopEditor &editor, tile::AccessOpInterface load) {
  Value tile;
  auto build = [&](Iteration &iteration) {
    tile = iteration.cloneGuarded(load)->getResult(0);
  };
  Producer producer(editor, SmallVector<Operation *>{load});
  producer.startOne(build);
  Value current = editor.carry(tile)[0];
  Block *body = editor.loop.getBody();
  if (Operation *last = findLastUse(load.getMovedTile(), body))
    editor.b.setInsertionPointAfter(last);
  else
    editor.b.setInsertionPoint(body->findAncestorOpInBlock(*load));
  producer.keepAhead(build);
  editor.setNext(current, tile);
  load.getMovedTile().replaceAllUsesWith(current);
}
