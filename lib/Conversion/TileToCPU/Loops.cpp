#include "Loops.h"

#include "Addressing.h"
#include "Streaming.h"

using namespace llvm;

namespace tilec::cpu {

using Writer = function_ref<void(const Position &, Value *)>;

/// `tile`, if it is computed here for the first time in order to be stored.
static mlir::Value getComputed(Emission &e, mlir::Value tile) {
  return isTile(tile) && !e.buffers.contains(tile) ? tile : mlir::Value();
}

/// The loads that are fused into `tiles`.
static SmallVector<mlir::Value> getLoads(Emission &e, mlir::ValueRange tiles) {
  SmallVector<mlir::Value> loads;
  for (FusionPlan::Input input :
       e.plan.getInputs(tiles, getComputed(e, tiles.front())))
    if (!e.buffers.contains(input.tile))
      loads.push_back(input.tile);
  return loads;
}

void emitBoundsBranch(Emission &e, mlir::ValueRange tiles,
                      ArrayRef<Window> targets, function_ref<void(bool)> body) {
  Values conditions;
  for (const Window &target : targets)
    conditions.push_back(target.isWhole);
  for (mlir::Value load : getLoads(e, tiles))
    conditions.push_back(e.windows.at(load).isWhole);
  emitIf(
      e.b, conditions.empty() ? e.b.getTrue() : e.b.CreateAnd(conditions),
      [&] {
        body(true);
        return Values();
      },
      [&] {
        body(false);
        return Values();
      });
}

/// The loops over `tile` that are left when `lanes` and `unrolled` take no
/// part. The innermost continues where the lanes end.
static BitRanges getLoops(mlir::Value tile, BitRange lanes,
                          BitRange unrolled = {}) {
  BitRanges loops = subtract(subtract(getAxisBits(tile), lanes), unrolled);
  BitRange *next =
      find_if(loops, [&](BitRange loop) { return loop.first == lanes.end(); });
  if (next != loops.end())
    std::rotate(next, next + 1, loops.end());
  return loops;
}

/// Transposes a square of vectors, by exchanging each bit of a lane's number
/// with the same bit of a vector's.
static void transpose(IRBuilderBase &b, MutableArrayRef<Value *> rows) {
  int size = int(rows.size());
  for (int bit = 1; bit < size; bit *= 2) {
    SmallVector<int, 16> low;
    SmallVector<int, 16> high;
    for (int lane : seq(size)) {
      low.push_back((lane & bit) != 0 ? size + lane - bit : lane);
      high.push_back(low.back() + bit);
    }
    for (int row : seq(size)) {
      if ((row & bit) != 0)
        continue;
      Value *first = rows[row];
      rows[row] = b.CreateShuffleVector(first, rows[row + bit], low);
      rows[row + bit] = b.CreateShuffleVector(first, rows[row + bit], high);
    }
  }
}

/// Hands every vector of `tile` to `write`, with its lanes along `wanted`. If
/// the tile's source runs another way, squares of it are turned in registers,
/// so that both sides make vector accesses.
static void emitSweep(Emission &e, mlir::Value tile, BitRange wanted,
                      bool isWhole, Writer write) {
  IRBuilderBase &b = e.b;
  BitRange source = e.plan.getContiguousBits(tile, getComputed(e, tile));
  BitRange to = wanted.low(e.getLaneBits());
  BitRange from = source.low(to.count);
  bool crosses =
      from.count != 0 && !from.contains(to.first) && !to.contains(from.first);
  // A square of masked accesses is a lot of code for a rare case. At an edge,
  // lanes follow an array, and the other side takes them one by one.
  if (crosses && !isWhole && !getLoads(e, tile).empty())
    to = from;
  if (!crosses || !isWhole) {
    emitLoopNest(b, Position(tile).withLanes(to), getLoops(tile, to),
                 [&](const Position &at) {
                   write(at, Reader(e, isWhole).readVector(tile, at));
                 });
    return;
  }

  to = to.low(from.count);
  emitLoopNest(
      b, Position(tile), getLoops(tile, from, to), [&](const Position &corner) {
        Reader reader(e, isWhole);
        Values rows;
        for (uint64_t row : seq(uint64_t(1) << to.count))
          rows.push_back(reader.readVector(
              tile, corner.with(to, b.getInt64(row)).withLanes(from)));
        transpose(b, rows);
        for (auto [row, value] : enumerate(rows))
          write(corner.with(from, b.getInt64(row)).withLanes(to), value);
      });
}

void emitFill(Emission &e, mlir::Value tile, const Buffer &buffer,
              function_ref<Value *(Value *)> convert) {
  BitRange lanes = getInnermostBits(tile);
  if (buffer.order.back().count != 0)
    lanes = lanes.low(buffer.order.back().count);
  emitBoundsBranch(e, tile, {}, [&](bool isWhole) {
    emitSweep(e, tile, lanes, isWhole, [&](const Position &at, Value *value) {
      e.memory.store(e.locate(buffer, at), convert ? convert(value) : value);
    });
  });
}

void emitCopy(Emission &e, mlir::Value tile, const Buffer &from,
              const Buffer &to) {
  BitRange all = getAllBits(tile);
  BitRange lanes = all.low(e.getLaneBits());
  emitLoopNest(e.b, Position(tile).withLanes(lanes), all.above(lanes.count),
               [&](const Position &at) {
                 e.memory.store(e.locate(to, at),
                                e.memory.load(e.locate(from, at)));
               });
}

void emitStore(Emission &e, tile::StoreOp op) {
  SmallVector<mlir::Value> tiles;
  SmallVector<Window, 1> windows;
  Values streams;
  for (tile::StoreOp store : e.plan.getJoinedStores(op)) {
    mlir::Value tile = tiles.emplace_back(store.getValue());
    windows.push_back(openWindow(e, store));
    streams.push_back(shouldStream(e, store, tile,
                                   getUnitStrideBits(tile, store.getArray())));
  }
  if (tiles.empty())
    return;

  mlir::Value tile = op.getValue();
  BitRange run = getUnitStrideBits(tile, op.getArray());
  // A transposition writes a little of many rows at a time.
  bool isInOrder = run.contains(0) && e.plan.getContiguousBits(tile).first == 0;
  if (run.count == 0)
    run = getInnermostBits(tile);
  emitBoundsBranch(e, tiles, windows, [&](bool isWhole) {
    auto write = [&](size_t i, const Position &at, Value *value) {
      Access access = locate(e, windows[i], at, isWhole);
      access.streams = isInOrder ? streams[i] : nullptr;
      e.memory.store(access, value);
    };
    if (tiles.size() == 1)
      return emitSweep(
          e, tile, run, isWhole,
          [&](const Position &at, Value *value) { write(0, at, value); });
    BitRange lanes = run.low(e.getLaneBits());
    emitLoopNest(e.b, Position(tile).withLanes(lanes), getLoops(tile, lanes),
                 [&](const Position &at) {
                   Values values = Reader(e, isWhole).readVectors(tiles, at);
                   for (auto [i, value] : enumerate(values))
                     write(i, at, value);
                 });
  });
}

void emitScatter(Emission &e, tile::ScatterOp op) {
  mlir::Value tile = op.getValue();
  BitRange lanes = getInnermostBits(tile).low(e.getLaneBits());
  Value *streams = shouldStream(e, op, tile, getInnermostBits(tile));
  emitBoundsBranch(e, op->getOperands(), {}, [&](bool isWhole) {
    emitLoopNest(e.b, Position(tile).withLanes(lanes), getLoops(tile, lanes),
                 [&](const Position &at) {
                   Reader reader(e, isWhole);
                   Value *value = reader.read(tile, at);
                   Access access = locate(e, reader, Coordinates(op, tile), at);
                   access.streams = streams;
                   e.memory.store(access, value);
                 });
  });
}

} // namespace tilec::cpu
