#include "Loops.h"

#include "Addressing.h"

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

void emitBoundsBranch(Emission &e, mlir::ValueRange tiles, const Window *target,
                      function_ref<void(bool)> body) {
  Value *isWhole = target ? target->isWhole : nullptr;
  for (mlir::Value load : getLoads(e, tiles)) {
    Value *inside = e.windows.at(load).isWhole;
    isWhole = isWhole ? e.b.CreateAnd(isWhole, inside) : inside;
  }
  emitIf(
      e.b, isWhole ? isWhole : e.b.getTrue(),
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
  emitBoundsBranch(e, tile, nullptr, [&](bool isWhole) {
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
  mlir::Value tile = op.getValue();
  Window window = openWindow(e, tile, op.getArray(), op.getIndices());
  BitRange lanes = getUnitStrideBits(tile, op.getArray());
  if (lanes.count == 0)
    lanes = getInnermostBits(tile);
  emitBoundsBranch(e, tile, &window, [&](bool isWhole) {
    emitSweep(e, tile, lanes, isWhole, [&](const Position &at, Value *value) {
      e.memory.store(locate(e, window, at, isWhole), value);
    });
  });
}

void emitScatter(Emission &e, tile::ScatterOp op) {
  mlir::Value tile = op.getValue();
  BitRange lanes = getInnermostBits(tile).low(e.getLaneBits());
  emitBoundsBranch(e, op->getOperands(), nullptr, [&](bool isWhole) {
    emitLoopNest(e.b, Position(tile).withLanes(lanes), getLoops(tile, lanes),
                 [&](const Position &at) {
                   Reader reader(e, isWhole);
                   Value *value = reader.read(tile, at);
                   e.memory.store(locate(e, reader, Coordinates(op, tile), at),
                                  value);
                 });
  });
}

} // namespace tilec::cpu
