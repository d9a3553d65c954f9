#include "Loops.h"

#include "Addressing.h"
#include "Nest.h"
#include "Streaming.h"

using namespace llvm;

namespace tilec::tilecpu {

using Writer = function_ref<void(const Position &, bool isInside, Value *)>;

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

/// Transposes each `side` rows within each `side` lanes, by interleaving the
/// first half of the rows with the second, over and over.
static void transposeBlocks(IRBuilderBase &b, MutableArrayRef<Value *> rows,
                            int side) {
  int size = int(rows.size()), half = side / 2;
  for (int turn = 1; turn < side; turn *= 2) {
    Values before(rows);
    for (int row : seq(size)) {
      SmallVector<int, 16> picks;
      for (int lane : seq(size))
        picks.push_back(lane % 2 * size + lane / side * side + row % 2 * half +
                        lane % side / 2);
      int first = row / side * side + row % side / 2;
      rows[row] =
          b.CreateShuffleVector(before[first], before[first + half], picks);
    }
  }
}

/// Transposes a square of vectors. An interleaving is one instruction only
/// within 128 bits, so each higher bit of a lane's number is exchanged with the
/// same bit of a vector's.
static void transpose(IRBuilderBase &b, MutableArrayRef<Value *> rows) {
  int size = int(rows.size());
  int side = std::min(
      size, int(16 / getByteSize(rows[0]->getType()->getScalarType())));
  transposeBlocks(b, rows, side);
  for (int bit = side; bit < size; bit *= 2) {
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
static void emitSweep(Emission &e, const Nest &nest, mlir::Value tile,
                      BitRange wanted, Writer write) {
  IRBuilderBase &b = e.b;
  BitRange to = wanted.low(e.getLaneBits());
  BitRange from = getContiguousBits(tile).low(to.count);
  auto copy = [&](const Position &at, bool isInside) {
    write(at, isInside, Reader(e, isInside).readVector(tile, at));
  };
  if (from.count == 0 || from.contains(to.first) || to.contains(from.first)) {
    to = wanted.low(e.getLaneBits(tile));
    return nest.emit(Position(tile).withLanes(to), getLoops(tile, to), copy);
  }

  to = to.low(from.count);
  // A square of masked accesses is a lot of code for a rare case. At an edge,
  // lanes follow an array, and the other side takes them one by one.
  bool readsArray = any_of(getInputs(tile),
                           [](Input input) { return getFusedOp(input.tile); });
  BitRange edgeLanes = readsArray ? from : to,
           edgeRows = readsArray ? to : from;
  auto emitSquare = [&](const Position &corner, bool isInside) {
    if (!isInside)
      return emitRepeat(b, b.getInt64(edgeRows.getLength()), [&](Value *row) {
        copy(corner.with(edgeRows, row).withLanes(edgeLanes), false);
      });
    Reader reader(e, isInside);
    Values rows;
    for (int64_t row : seq(to.getLength()))
      rows.push_back(reader.readVector(
          tile, corner.with(to, b.getInt64(row)).withLanes(from)));
    transpose(b, rows);
    for (auto [row, value] : enumerate(rows))
      write(corner.with(from, b.getInt64(row)).withLanes(to), isInside, value);
  };
  nest.emit(Position(tile), getLoops(tile, from, to), emitSquare);
}

void emitFill(Emission &e, mlir::Value tile, const Buffer &buffer,
              function_ref<Value *(Value *)> convert) {
  BitRange lanes = getInnermostBits(tile);
  if (buffer.order.back().count != 0)
    lanes = lanes.low(buffer.order.back().count);
  emitSweep(e, Nest(e, tile), tile, lanes,
            [&](const Position &at, bool, Value *value) {
              e.memory.store(e.locate(buffer, at),
                             convert ? convert(value) : value);
            });
}

void emitFillRows(Emission &e, mlir::Value tile, const Buffer &buffer,
                  Value *first, Value *end,
                  function_ref<Value *(Value *)> convert) {
  BitRanges axes = getAxisBits(tile);
  Nest nest(e, tile);
  nest.narrowRows(first, end);
  emitSweep(
      e, nest, tile, axes[1], [&](const Position &at, bool, Value *value) {
        Value *row = e.b.CreateNSWSub(at.getStart(e.b, axes[0]), first);
        e.memory.store(e.locate(buffer, at.with(axes[0], row)), convert(value));
      });
}

void emitStore(Emission &e, tile::StoreOp op) {
  SmallVector<mlir::Value> tiles;
  SmallVector<Window, 1> windows;
  Values streams;
  e.joined.push_back(op);
  for (mlir::Operation *each : std::exchange(e.joined, {})) {
    auto store = cast<tile::StoreOp>(each);
    mlir::Value tile = tiles.emplace_back(store.getValue());
    windows.push_back(openWindow(e, store));
    streams.push_back(shouldStream(e, store, tile,
                                   getUnitStrideBits(tile, store.getArray())));
  }

  mlir::Value tile = op.getValue();
  BitRange run = getUnitStrideBits(tile, op.getArray());
  // A transposition writes a little of many rows at a time.
  bool isInOrder = run.contains(0) && getContiguousBits(tile).first == 0;
  if (run.count == 0)
    run = getInnermostBits(tile);
  auto write = [&](size_t i, const Position &at, bool isInside, Value *value) {
    Access access = locate(e, windows[i], at, isInside);
    access.streams = isInOrder && isInside ? streams[i] : nullptr;
    e.memory.store(access, value);
  };
  Nest nest(e, tiles);
  nest.setTargets(windows);
  if (tiles.size() == 1)
    return emitSweep(e, nest, tile, run,
                     [&](const Position &at, bool isInside, Value *value) {
                       write(0, at, isInside, value);
                     });
  BitRange lanes = run.low(e.getLaneBits(tile));
  nest.emit(Position(tile).withLanes(lanes), getLoops(tile, lanes),
            [&](const Position &at, bool isInside) {
              Values values = Reader(e, isInside).readVectors(tiles, at);
              for (auto [i, value] : enumerate(values))
                write(i, at, isInside, value);
            });
}

void emitScatter(Emission &e, tile::ScatterOp op) {
  mlir::Value tile = op.getValue();
  BitRange lanes = getInnermostBits(tile).low(e.getLaneBits());
  Value *streams = shouldStream(e, op, tile, getInnermostBits(tile));
  Nest nest(e, op->getOperands());
  nest.setTarget(op);
  nest.emit(Position(tile).withLanes(lanes), getLoops(tile, lanes),
            [&](const Position &at, bool isInside) {
              Reader reader(e, isInside);
              Value *value = reader.read(tile, at);
              Access access = locate(e, reader, Coordinates(op, tile), at);
              access.streams = streams;
              e.memory.store(access, value);
            });
}

} // namespace tilec::tilecpu
